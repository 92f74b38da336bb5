CREATE TABLE item (id bigint PRIMARY KEY, body text NOT NULL);
