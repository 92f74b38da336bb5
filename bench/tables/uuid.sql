\ir item.sql
ALTER TABLE item ALTER id TYPE uuid USING NULL;
