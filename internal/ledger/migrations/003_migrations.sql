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
    id_counts bigint[] NOT NULL
);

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
