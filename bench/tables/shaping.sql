CREATE TABLE sale (id bigint PRIMARY KEY, order_id bigint, customer_id bigint, region text, amount numeric(8,2), sold_on date, note text);
CREATE TABLE latest_by_order (LIKE sale, PRIMARY KEY (order_id));
CREATE TABLE latest_by_customer (LIKE sale, PRIMARY KEY (customer_id));
CREATE TABLE label (issue_id bigint, name text, color text, PRIMARY KEY (issue_id, name));
CREATE TABLE measure (country text, indicator text, year int, value numeric, PRIMARY KEY (country, indicator, year));
