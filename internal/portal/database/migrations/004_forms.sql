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

-- What someone has typed into a form and not saved. A colleague who takes it over becomes its
-- author, and the first one has a draft of her own again if she types on.
CREATE TABLE pgpour_portal.draft (
    org        text NOT NULL,
    id         text NOT NULL,
    author     text NOT NULL,
    dataset    text NOT NULL,
    period     text NOT NULL,
    row_id     text NOT NULL, -- '' for a new row
    digest     text NOT NULL, -- as its receipt would have it
    content    bytea NOT NULL, -- JSON, which may have characters that the database lacks
    changed_at timestamptz NOT NULL DEFAULT now(),
    page       text NOT NULL DEFAULT '', -- that sent it, of the several that may show one draft
    PRIMARY KEY (org, id, author)
);

-- A form, or a program's request, that was carried out. It commits with its row.
CREATE TABLE pgpour_portal.receipt (
    org      text NOT NULL,
    token    text NOT NULL,
    dataset  text NOT NULL,
    digest   text NOT NULL, -- of what was asked for
    row_id   text NOT NULL DEFAULT '',
    saved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org, dataset, token)
);
