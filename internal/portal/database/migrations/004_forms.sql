-- Drafts, and the trail of each row.

-- What the ids and versions of rows are sealed with, so that they tell nothing.
CREATE TABLE pgpour_portal.seal (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret   bytea NOT NULL
);

-- Each write that changed rows. Its change_blocks outlive its file.
CREATE TABLE pgpour_portal.trail (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    change_set text NOT NULL UNIQUE,
    slots      jsonb NOT NULL, -- what each value of an entry is of
    org        text NOT NULL,
    account    text NOT NULL,
    way        text NOT NULL,
    upload     text NOT NULL,  -- '' unless it was one
    saved_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- Where in a write's blocks each row is, spread over buckets by a hash of the row's key.
CREATE TABLE pgpour_portal.trail_mark (
    bucket bigint NOT NULL, -- also says of which table and owner
    trail  bigint NOT NULL,
    marks  bytea NOT NULL
);
ALTER TABLE pgpour_portal.trail_mark ALTER marks SET STORAGE PLAIN;
CREATE INDEX ON pgpour_portal.trail_mark (bucket, trail);
