CREATE TABLE shop_customer (customer_id text PRIMARY KEY, customer_name text NOT NULL, segment text, city text);
CREATE TABLE shop_product (product_id text PRIMARY KEY, product_name text NOT NULL);
CREATE TABLE shop_order (order_id text PRIMARY KEY, order_date date NOT NULL, ship_mode text, customer_id text NOT NULL REFERENCES shop_customer);
CREATE TABLE shop_line (
    row_id bigint PRIMARY KEY, order_id text NOT NULL REFERENCES shop_order, product_id text NOT NULL REFERENCES shop_product,
    sales numeric(12, 2), quantity int
);
CREATE VIEW shop_rows AS
    SELECT c::text FROM shop_customer AS c UNION ALL SELECT p::text FROM shop_product AS p
    UNION ALL SELECT o::text FROM shop_order AS o UNION ALL SELECT l::text FROM shop_line AS l;
