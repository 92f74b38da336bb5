-- psql -f shop-merge.sql < sales.csv
\ir shop-stage.sql
MERGE INTO shop_customer t USING customers s ON t.customer_id = s.customer_id
WHEN MATCHED AND (t.customer_name, t.segment, t.city) IS DISTINCT FROM (s.customer_name, s.segment, s.city)
THEN UPDATE SET (customer_name, segment, city) = ROW(s.customer_name, s.segment, s.city)
WHEN NOT MATCHED THEN INSERT VALUES (s.*);
MERGE INTO shop_product t USING products s ON t.product_id = s.product_id
WHEN MATCHED AND (t.product_name) IS DISTINCT FROM (s.product_name)
THEN UPDATE SET (product_name) = ROW(s.product_name)
WHEN NOT MATCHED THEN INSERT VALUES (s.*);
MERGE INTO shop_order t USING last_orders s ON t.order_id = s.order_id
WHEN MATCHED AND (t.order_date, t.ship_mode, t.customer_id) IS DISTINCT FROM (s.order_date, s.ship_mode, s.customer_id)
THEN UPDATE SET (order_date, ship_mode, customer_id) = ROW(s.order_date, s.ship_mode, s.customer_id)
WHEN NOT MATCHED THEN INSERT VALUES (s.*);
MERGE INTO shop_line t USING lines s ON t.row_id = s.row_id
WHEN MATCHED AND (t.order_id, t.product_id, t.sales, t.quantity) IS DISTINCT FROM (s.order_id, s.product_id, s.sales, s.quantity)
THEN UPDATE SET (order_id, product_id, sales, quantity) = ROW(s.order_id, s.product_id, s.sales, s.quantity)
WHEN NOT MATCHED THEN INSERT VALUES (s.*);
COMMIT;
