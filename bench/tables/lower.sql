\ir item.sql
ALTER TABLE item DROP CONSTRAINT item_pkey;
CREATE UNIQUE INDEX ON item (lower(code));
