CREATE EXTENSION citext;
ALTER TABLE item ALTER email TYPE citext, ADD UNIQUE (email);
