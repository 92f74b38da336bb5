CREATE TABLE customer (customer_id text PRIMARY KEY, customer_name text NOT NULL, city text);
CREATE TABLE orders (order_id text PRIMARY KEY, order_date date NOT NULL, customer_id text NOT NULL REFERENCES customer);
CREATE TABLE line (row_id int PRIMARY KEY, order_id text NOT NULL REFERENCES orders, product text, quantity int CHECK (quantity > 0));
