-- What a catch-up needs to know of a stream. One that an earlier release began has NULLs.
ALTER TABLE pgpour.stream
    ADD COLUMN server text,   -- tells the source's server from others; '' is any
    ADD COLUMN key    text[], -- the columns by which its rows are found; NULL if it has none
    ADD COLUMN links  bigint, -- a hash of its references
    ADD COLUMN types  bigint, -- a hash of the types that its query returns
    ADD COLUMN pass   bigint NOT NULL DEFAULT 0; -- counts catch-ups; only the latest may write

-- A stream's inventory: the ids and digests of its rows. Later items replace earlier ones.
CREATE TABLE pgpour.stream_block (
    run      bigint NOT NULL REFERENCES pgpour.stream ON DELETE CASCADE,
    pass     bigint NOT NULL,
    position bigint NOT NULL,
    items    bytea NOT NULL,
    PRIMARY KEY (run, pass, position)
);
ALTER TABLE pgpour.stream_block ALTER items SET STORAGE EXTERNAL; -- digests do not compress
