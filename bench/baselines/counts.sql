-- psql -f counts.sql < counts.csv
BEGIN;
CREATE TEMP TABLE stage (id bigint, n bigint);
\copy stage FROM pstdin CSV HEADER
INSERT INTO counter SELECT id, sum(n) FROM stage GROUP BY id ON CONFLICT (id) DO UPDATE SET n = counter.n + excluded.n;
COMMIT;
