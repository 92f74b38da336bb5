-- What an upload's latest check or load does to each row. Its findings name the set.
CREATE TABLE pgpour_portal.change_block (
    change_set  text,
    part        smallint,
    first_entry bigint,
    entries     bytea NOT NULL, -- compressed already
    PRIMARY KEY (change_set, part, first_entry)
);
ALTER TABLE pgpour_portal.change_block ALTER entries SET STORAGE EXTERNAL;

-- Who answered, confirmed or cancelled an upload, and when.
ALTER TABLE pgpour_portal.upload ADD events jsonb NOT NULL DEFAULT '[]';
UPDATE pgpour_portal.upload SET events = jsonb_build_array(jsonb_build_object('deed', 'confirmed', 'by', confirmed_by, 'at', changed_at))
WHERE confirmed_by <> '';
CREATE INDEX ON pgpour_portal.upload (org, changed_at);

-- Each dataset's table and constants, by which its uploads follow it to a new name.
CREATE TABLE pgpour_portal.dataset (
    name   text PRIMARY KEY,
    target text NOT NULL
);

-- The servers and workers of the database's one portal, and those that stopped last.
CREATE TABLE pgpour_portal.process (
    id           text PRIMARY KEY,
    host         text NOT NULL,
    names        jsonb NOT NULL, -- by which its portal is known
    config       text NOT NULL,  -- a hash of the file
    storage      text NOT NULL,
    storage_mark text NOT NULL,
    datasets     jsonb NOT NULL,
    alive_until  timestamptz NOT NULL
);

-- A session or link is spent on a password, and then tells a second click from a stranger.
ALTER TABLE pgpour_portal.secret DROP CONSTRAINT secret_kind_check,
    ADD CONSTRAINT secret_kind_check CHECK (kind IN ('session', 'token', 'reset', 'spent'));

-- The showing of a page that the file was sent from, or '' for a program's.
ALTER TABLE pgpour_portal.upload ADD form text NOT NULL DEFAULT '';
