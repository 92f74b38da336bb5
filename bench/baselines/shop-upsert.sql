-- psql -f shop-upsert.sql < sales.csv
\ir shop-stage.sql
INSERT INTO shop_customer AS t TABLE customers
ON CONFLICT (customer_id) DO UPDATE SET (customer_name, segment, city) = ROW(excluded.customer_name, excluded.segment, excluded.city)
WHERE (t.customer_name, t.segment, t.city) IS DISTINCT FROM (excluded.customer_name, excluded.segment, excluded.city);
INSERT INTO shop_product AS t TABLE products
ON CONFLICT (product_id) DO UPDATE SET (product_name) = ROW(excluded.product_name)
WHERE (t.product_name) IS DISTINCT FROM (excluded.product_name);
INSERT INTO shop_order AS t TABLE last_orders
ON CONFLICT (order_id) DO UPDATE SET (order_date, ship_mode, customer_id) = ROW(excluded.order_date, excluded.ship_mode, excluded.customer_id)
WHERE (t.order_date, t.ship_mode, t.customer_id) IS DISTINCT FROM (excluded.order_date, excluded.ship_mode, excluded.customer_id);
INSERT INTO shop_line AS t TABLE lines
ON CONFLICT (row_id) DO UPDATE SET (order_id, product_id, sales, quantity) = ROW(excluded.order_id, excluded.product_id, excluded.sales, excluded.quantity)
WHERE (t.order_id, t.product_id, t.sales, t.quantity) IS DISTINCT FROM (excluded.order_id, excluded.product_id, excluded.sales, excluded.quantity);
COMMIT;
