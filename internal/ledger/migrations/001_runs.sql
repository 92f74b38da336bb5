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
    deleted      bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON pgpour.run (target);

-- Files that a finished run loaded whole.
CREATE TABLE pgpour.file (
    target    regclass NOT NULL,
    size      bigint NOT NULL,
    sum       bytea NOT NULL,
    settings  bigint NOT NULL,
    name      text NOT NULL,
    rows      bigint NOT NULL,
    loaded_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (target, size, sum, settings)
);
