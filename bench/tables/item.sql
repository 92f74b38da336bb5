CREATE TABLE item (
    id       bigint PRIMARY KEY,
    code     text NOT NULL,
    status   text NOT NULL,
    quantity integer NOT NULL CHECK (quantity > 0),
    amount   numeric(10, 2) NOT NULL,
    seen_at  timestamptz NOT NULL
);
