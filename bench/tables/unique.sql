\ir item.sql
ALTER TABLE item ADD UNIQUE (code);
