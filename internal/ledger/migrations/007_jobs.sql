-- A failure is a void run that stands for one which never started, or was rolled back.
ALTER TABLE pgpour.run
    DROP CONSTRAINT run_kind_check,
    ADD CONSTRAINT run_kind_check CHECK (kind IN ('files', 'list', 'stream', 'claim', 'failure')),
    ADD COLUMN client text; -- the application_name of the process that started it
ALTER TABLE pgpour.run ALTER client SET DEFAULT current_setting('application_name');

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
