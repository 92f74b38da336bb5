-- A poll's runs are listed with the loads'. Their head identifies the list, and
-- they begin no input, so no load takes one for its own.
ALTER TABLE pgpour.run ADD COLUMN poll boolean NOT NULL DEFAULT false;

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
