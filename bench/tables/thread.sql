CREATE TABLE reply (
    id        bigserial PRIMARY KEY,
    code      text NOT NULL UNIQUE,
    parent_id bigint REFERENCES reply,
    body      text NOT NULL
);
