CREATE TABLE orders (
    id       integer PRIMARY KEY,
    product  text NOT NULL,
    quantity integer NOT NULL CHECK (quantity > 0)
);
