CREATE TYPE state AS ENUM ('draft', 'open', 'held', 'closed');
CREATE TABLE item (
    id      bigint PRIMARY KEY,
    state   state NOT NULL,
    tags    text[] NOT NULL,
    scores  integer[] NOT NULL,
    details jsonb NOT NULL
);
