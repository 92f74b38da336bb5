-- The start of shop-merge.sql and shop-upsert.sql. Each key's last row is found by a hash, which is faster than DISTINCT ON.
BEGIN;
SET LOCAL work_mem = '256MB';
SET LOCAL temp_buffers = '1GB';
SET LOCAL jit = off;
SET LOCAL enable_nestloop = off; -- MERGE would scan a table that began empty once for each row
CREATE TEMP TABLE stage (
    row_id bigint, order_id text, order_date date, ship_mode text, customer_id text, customer_name text, segment text, city text,
    product_id text, product_name text, sales numeric(12, 2), quantity int
);
\copy stage FROM pstdin CSV HEADER
ANALYZE stage;
CREATE TEMP VIEW customers AS SELECT customer_id, customer_name, segment, city FROM stage WHERE ctid = ANY (ARRAY(SELECT max(ctid) FROM stage GROUP BY customer_id));
CREATE TEMP VIEW products AS SELECT product_id, product_name FROM stage WHERE ctid = ANY (ARRAY(SELECT max(ctid) FROM stage GROUP BY product_id));
CREATE TEMP VIEW last_orders AS SELECT order_id, order_date, ship_mode, customer_id FROM stage WHERE ctid = ANY (ARRAY(SELECT max(ctid) FROM stage GROUP BY order_id));
CREATE TEMP VIEW lines AS SELECT row_id, order_id, product_id, sales, quantity FROM stage;
