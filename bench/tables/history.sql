\ir item.sql
ALTER TABLE item DROP CONSTRAINT item_pkey, ADD valid_from timestamptz NOT NULL DEFAULT '2020-01-01', ADD valid_to timestamptz;
CREATE UNIQUE INDEX ON item (id) WHERE valid_to IS NULL;
