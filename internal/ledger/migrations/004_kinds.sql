-- Each kind of source has its own way to resume, and its own retention. A claim is
-- a void run that holds the ids which nobody but an unfinished load has drawn.
ALTER TABLE pgpour.run
    ADD COLUMN kind   text NOT NULL DEFAULT 'files' CHECK (kind IN ('files', 'list', 'stream', 'claim')),
    ADD COLUMN bounds bigint[]; -- of a claim, in pairs: after one, up to the next
UPDATE pgpour.run SET kind = 'list' WHERE poll;
UPDATE pgpour.run SET kind = 'stream' WHERE id IN (SELECT run FROM pgpour.stream);
ALTER TABLE pgpour.run DROP COLUMN poll;

-- The options that a stream's rows were written with. NULL is not known.
ALTER TABLE pgpour.stream
    ADD COLUMN merge bigint,     -- the fingerprint of those that decide what a row does
    ADD COLUMN conversion jsonb, -- those that show in its values
    ADD COLUMN server_zone text NOT NULL DEFAULT ''; -- the TimeZone setting

-- What shows that an unfinished run's rows are still in the table, and which files
-- it had begun, whatever they are called now.
ALTER TABLE pgpour.run
    ADD COLUMN left_out   bigint NOT NULL DEFAULT 0, -- sums the hashes of the keys that were skipped or rejected
    ADD COLUMN rejects_start bigint NOT NULL DEFAULT -1, -- where its rows begin in the rejects file
    ADD COLUMN first_xid  xid,                       -- of the transaction that started the run
    ADD COLUMN head_sizes bigint[],                  -- of the first bytes of each input
    ADD COLUMN head_sums  bytea[];

ALTER TABLE pgpour.file
    DROP CONSTRAINT file_pkey,
    ADD COLUMN id         bigint GENERATED ALWAYS AS IDENTITY,
    ADD PRIMARY KEY (target, id),
    ADD COLUMN path       text NOT NULL DEFAULT '',       -- absolute, if it is local
    ADD COLUMN head       bytea,                          -- the hash of the start of a long file
    ADD COLUMN selection  bigint,                         -- these two are fingerprints, as settings is
    ADD COLUMN conversion bigint,
    ADD COLUMN mapping    bigint,                         -- a hash of --map
    ADD COLUMN grown      boolean NOT NULL DEFAULT false, -- a longer version was loaded
    ADD COLUMN outdated   boolean NOT NULL DEFAULT false; -- another load has had its name since, or has deleted rows

-- A run of several tables has the first as its target, and counts records.
ALTER TABLE pgpour.run
    ADD COLUMN tables jsonb,  -- the name and the checkpoint of each
    ADD COLUMN filled text[]; -- the names of those that hold rows of it
ALTER TABLE pgpour.file ADD COLUMN filled text[]; -- as for its run
