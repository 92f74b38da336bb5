-- What a write through the portal did to a table, until every summary of it has taken that in.
-- Writers only insert here, so none of them waits for another.
CREATE TABLE pgpour_portal.summary_delta (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    target        text NOT NULL, -- the table
    org           text,          -- NULL for any
    period        text,          -- NULL for any
    period_column text NOT NULL,
    -- If set, it is about the rows that refer to the table: these columns of it changed.
    parent_columns text[],
    -- The rows that came (sign 1) and went (-1), field after field as the writer's dataset
    -- has them. With no signs it says only that something changed.
    writer        text NOT NULL,
    signs         smallint[],
    field_values  text[],
    written       bigint NOT NULL DEFAULT 0, -- rows of the table; a write has them all in one of its deltas
    written_at    timestamptz NOT NULL DEFAULT clock_timestamp()
);
ALTER TABLE pgpour_portal.summary_delta ALTER field_values SET STORAGE EXTERNAL;

CREATE TABLE pgpour_portal.summary (
    id             text PRIMARY KEY, -- a hash of its query, and of the tables that this reads
    target         text NOT NULL,
    parent_columns text[] NOT NULL,
    wanted_at      timestamptz NOT NULL DEFAULT now(), -- by a running server
    scanned_at     timestamptz,                        -- when it was last made from the whole table
    scan_took      interval NOT NULL DEFAULT '0',
    tally_epoch    text NOT NULL DEFAULT '',           -- what the server's count of written rows should be,
    tally_rows     bigint NOT NULL DEFAULT 0,          -- given that scan and the deltas absorbed since
    outdated       boolean NOT NULL DEFAULT false,     -- the count has been found to differ
    watched        text NOT NULL DEFAULT '',           -- a digest of the table's files and small parents, then
    too_large      boolean NOT NULL DEFAULT false,     -- and so it has no rows
    absorbed       bigint[] NOT NULL DEFAULT '{}'      -- the deltas that its rows include
);

CREATE TABLE pgpour_portal.summary_row (
    summary     text NOT NULL REFERENCES pgpour_portal.summary ON DELETE CASCADE,
    org         text,
    period      text,
    keys        text[] NOT NULL,
    row_count   bigint NOT NULL,
    aggregates  numeric[] NOT NULL,
    computed_at timestamptz NOT NULL
);
CREATE INDEX ON pgpour_portal.summary_row (summary, org);

-- Reports that people have saved from Explore.
CREATE TABLE pgpour_portal.saved_report (
    id         text PRIMARY KEY,
    org        text REFERENCES pgpour_portal.organisation, -- that sees it; NULL for the reviewers
    title      text NOT NULL,
    definition text NOT NULL, -- the query of Explore's address
    author     text NOT NULL,
    saved_at   timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON pgpour_portal.saved_report (coalesce(org, ''), title);
