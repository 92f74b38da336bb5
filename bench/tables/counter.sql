CREATE TABLE counter (id bigint PRIMARY KEY, n bigint NOT NULL);
