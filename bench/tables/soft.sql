\ir item.sql
ALTER TABLE item ADD deleted_at timestamptz;
