\ir item.sql
CREATE INDEX ON item (status);
