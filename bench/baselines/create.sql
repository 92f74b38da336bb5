-- psql -f create.sql < stored.csv
BEGIN;
SET LOCAL maintenance_work_mem = '256MB';
CREATE TABLE item (id bigint, code text, status text, quantity integer, amount numeric, seen_at timestamptz);
\copy item FROM pstdin WITH (FORMAT csv, HEADER, FREEZE)
ALTER TABLE item ADD PRIMARY KEY (id);
COMMIT;
