\ir item.sql
ALTER TABLE item DROP CONSTRAINT item_pkey, ADD deleted_at timestamptz;
CREATE UNIQUE INDEX ON item (id) WHERE deleted_at IS NULL;
