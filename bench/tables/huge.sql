-- Run beside size.csv and input.csv.
SET maintenance_work_mem = '512MB';
CREATE TEMP TABLE size (n integer);
\copy size FROM size.csv CSV HEADER
SELECT n FROM size \gset
CREATE TABLE item AS SELECT id::bigint, id % 1000 AS quantity FROM (SELECT generate_series(1, :n) AS id) AS ids;
ALTER TABLE item ADD PRIMARY KEY (id);

-- The table is too large to copy or to sum up for each run, so only the rows
-- near the input's keys are put back and compared.
CREATE TABLE input (LIKE item);
\copy input FROM input.csv CSV HEADER
CREATE VIEW nearby AS
SELECT * FROM item WHERE id = ANY (ARRAY(SELECT id + step FROM input, generate_series(-10, 10) AS step));
CREATE TABLE original AS TABLE nearby;
CREATE PROCEDURE restore() LANGUAGE sql AS $$
    DELETE FROM nearby WHERE (id, quantity) NOT IN (TABLE original);
    INSERT INTO item TABLE original ON CONFLICT DO NOTHING;
$$;
