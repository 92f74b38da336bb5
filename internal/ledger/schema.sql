-- The ledger as all of its migrations leave it, which takes less time to create.

CREATE TABLE pgpour.run (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    target       regclass NOT NULL, -- follows a rename, and survives dump and restore
    target_name  text NOT NULL,
    inputs       text[] NOT NULL,
    settings     bigint NOT NULL,   -- a hash of the options that decide what a row does
    head         bigint NOT NULL,   -- the digest of the first row
    samples      bigint[],          -- hashes of the first rows that could be converted
    reload       boolean NOT NULL DEFAULT false, -- it began with --reload
    started_at   timestamptz NOT NULL DEFAULT now(),
    updated_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz,
    stopped      text,              -- why it last stopped short, if it could say
    void         boolean NOT NULL DEFAULT false, -- the table was emptied, or the load started over
    -- The checkpoint, which moves in the transaction of each batch.
    writer       bigint NOT NULL,   -- the process that moved it last
    position     bigint NOT NULL DEFAULT 0,
    digest       bigint NOT NULL DEFAULT 0,
    witness      bigint NOT NULL DEFAULT 0,
    inputs_begun integer NOT NULL DEFAULT 0,
    rejects_size bigint NOT NULL DEFAULT 0,
    rejects_sum  bigint NOT NULL DEFAULT 0,
    inserted     bigint NOT NULL DEFAULT 0,
    updated      bigint NOT NULL DEFAULT 0,
    unchanged    bigint NOT NULL DEFAULT 0,
    stale        bigint NOT NULL DEFAULT 0,
    skipped      bigint NOT NULL DEFAULT 0,
    rejected     bigint NOT NULL DEFAULT 0,
    deleted      bigint NOT NULL DEFAULT 0,
    -- A claim is a void run that holds the ids which nobody but an unfinished load has drawn.
    -- A failure is one that stands for a run which never started, or was rolled back.
    kind         text NOT NULL DEFAULT 'files' CHECK (kind IN ('files', 'list', 'stream', 'claim', 'failure')),
    bounds       bigint[],          -- of a claim, in pairs: after one, up to the next
    -- What shows that an unfinished run's rows are still in the table, and which files it had begun.
    left_out      bigint NOT NULL DEFAULT 0,  -- sums the hashes of the keys that were skipped or rejected
    rejects_start bigint NOT NULL DEFAULT -1, -- where its rows begin in the rejects file
    first_xid     xid,                        -- of the transaction that started the run
    head_sizes    bigint[],                   -- of the first bytes of each input
    head_sums     bytea[],
    -- A run of several tables has the first as its target, and counts records.
    tables        jsonb,                      -- the name and the checkpoint of each
    filled        text[],                     -- the names of those that hold rows of it
    client        text DEFAULT current_setting('application_name') -- of the process that started it
);

CREATE INDEX ON pgpour.run (target);

-- Files that a finished run loaded whole.
CREATE TABLE pgpour.file (
    target     regclass NOT NULL,
    size       bigint NOT NULL,
    sum        bytea NOT NULL,
    settings   bigint NOT NULL,
    name       text NOT NULL,
    rows       bigint NOT NULL,
    loaded_at  timestamptz NOT NULL DEFAULT now(),
    id         bigint GENERATED ALWAYS AS IDENTITY,
    path       text NOT NULL DEFAULT '',       -- absolute, if it is local
    head       bytea,                          -- the hash of the start of a long file
    selection  bigint,                         -- these two are fingerprints, as settings is
    conversion bigint,
    mapping    bigint,                         -- a hash of --map
    grown      boolean NOT NULL DEFAULT false, -- a longer version was loaded
    outdated   boolean NOT NULL DEFAULT false, -- another load has had its name since, or has deleted rows
    filled     text[],                         -- as for its run
    PRIMARY KEY (target, id)
);

-- What the last finished run of a poll saw. It counts only while that run is not void.
CREATE TABLE pgpour.poll (
    target regclass NOT NULL,
    list   bytea NOT NULL, -- a hash of the request and of the options that decide what a row does
    run    bigint NOT NULL UNIQUE REFERENCES pgpour.run ON DELETE CASCADE,
    marks  bytea,          -- hashes of the items at the top of the list
    since  text NOT NULL,  -- how far --since-column has been read, or ''
    gap    bool NOT NULL,  -- a later run has started, and has not finished
    PRIMARY KEY (target, list)
);

-- What pgpour.poll has for a poll, for each list of one with --for-each.
CREATE TABLE pgpour.poll_list (
    target regclass NOT NULL,
    poll   bytea NOT NULL,
    list   bytea NOT NULL, -- a hash of its request and of its parent's values
    marks  bytea,
    since  text NOT NULL,
    gap    bool NOT NULL,
    PRIMARY KEY (target, poll, list),
    FOREIGN KEY (target, poll) REFERENCES pgpour.poll ON DELETE CASCADE
);

-- The runs that are streams of a migration. Each source row has a slot, from 0,
-- and its new id is that slot's among the reserved ones.
CREATE TABLE pgpour.stream (
    run       bigint PRIMARY KEY REFERENCES pgpour.run ON DELETE CASCADE,
    source    text NOT NULL,     -- the source database's name
    name      text NOT NULL,
    clock     bigint NOT NULL,   -- what NOW() is in its query, in seconds since 1970
    origin    bigint,            -- the old id of slot 0, or NULL if slots go by position
    slots     bigint NOT NULL,
    first_ids bigint[] NOT NULL, -- of each reserved range
    id_counts bigint[] NOT NULL,
    -- The options that its rows were written with. NULL is not known.
    merge       bigint,          -- the fingerprint of those that decide what a row does
    conversion  jsonb,           -- those that show in its values
    server_zone text NOT NULL DEFAULT '', -- the TimeZone setting
    -- What a catch-up needs to know. A stream that an earlier release began has NULLs.
    server text,                     -- tells the source's server from others; '' is any
    key    text[],                   -- the columns by which its rows are found; NULL if it has none
    links  bigint,                   -- a hash of its references
    types  bigint,                   -- a hash of the types that its query returns
    pass   bigint NOT NULL DEFAULT 0 -- counts catch-ups; only the latest may write
);

-- A stream's inventory: the ids and digests of its rows. Later items replace earlier ones.
CREATE TABLE pgpour.stream_block (
    run      bigint NOT NULL REFERENCES pgpour.stream ON DELETE CASCADE,
    pass     bigint NOT NULL,
    position bigint NOT NULL,
    items    bytea NOT NULL,
    PRIMARY KEY (run, pass, position)
);

-- Digests do not compress.
ALTER TABLE pgpour.stream_block ALTER items SET STORAGE EXTERNAL;

-- The rows of a stream that were not stored under their own slot's id.
CREATE TABLE pgpour.stream_row (
    run     bigint NOT NULL, -- a foreign key would be checked for each row
    slot    bigint NOT NULL,
    kept_id text,            -- of the stored row that it matched; NULL if it was left out
    PRIMARY KEY (run, slot)
);

-- What a migration without a plan has done to the tables that it created.
CREATE TABLE pgpour.copy_step (
    target regclass NOT NULL,
    source text NOT NULL,
    step   text NOT NULL,
    PRIMARY KEY (target, step)
);

-- How each job's latest run ended. One that is forgotten has neither a failure nor a success.
CREATE TABLE pgpour.job (
    id           bigint PRIMARY KEY, -- a hash of the next two
    name         text NOT NULL,
    tables       text[] NOT NULL,
    ended_at     timestamptz NOT NULL,
    failure      text,
    succeeded_at timestamptz
);

-- The SQL of --after that is owed, because a load may have changed rows since it last ran.
CREATE TABLE pgpour.after_owed (
    tables  bigint NOT NULL,                -- a hash of their names
    sql     bigint NOT NULL,                -- a hash
    paid_by bigint[] NOT NULL DEFAULT '{}', -- the other SQL that has run since
    PRIMARY KEY (tables, sql)
);

-- Files that are on their way out of a drop folder.
CREATE TABLE pgpour.receipt (
    id       bigint PRIMARY KEY, -- a hash of the next two
    tables   bigint NOT NULL,    -- a hash of their names
    path     text NOT NULL,
    modified bigint NOT NULL,    -- in nanoseconds since 1970
    sum      bytea NOT NULL,
    loaded   boolean NOT NULL    -- or else it has failed
);
