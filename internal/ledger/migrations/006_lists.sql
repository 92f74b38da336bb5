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
