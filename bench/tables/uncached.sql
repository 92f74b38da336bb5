\ir uuid.sql
ALTER TABLE item ADD note text NOT NULL;
