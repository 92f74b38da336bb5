-- Each kind of source has its own way to resume, and its own retention.
ALTER TABLE pgpour.run ADD COLUMN kind text NOT NULL DEFAULT 'files' CHECK (kind IN ('files', 'list', 'stream'));
UPDATE pgpour.run SET kind = 'list' WHERE poll;
UPDATE pgpour.run SET kind = 'stream' WHERE id IN (SELECT run FROM pgpour.stream);
ALTER TABLE pgpour.run DROP COLUMN poll;

-- The options that a stream's rows were written with. NULL is not known.
ALTER TABLE pgpour.stream
    ADD COLUMN merge bigint,     -- the fingerprint of those that decide what a row does
    ADD COLUMN conversion jsonb, -- those that show in its values
    ADD COLUMN server_zone text NOT NULL DEFAULT ''; -- the TimeZone setting
