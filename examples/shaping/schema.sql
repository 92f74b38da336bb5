CREATE TABLE label (issue_id bigint, name text, PRIMARY KEY (issue_id, name));
CREATE TABLE account (email text, plan text, seats int);
CREATE UNIQUE INDEX ON account (lower(email));
