-- psql -f rejects.sql < bad.csv   (by someone who knows which rule the bad rows break)
BEGIN;
SET LOCAL temp_buffers = '1GB';
CREATE TEMP TABLE stage (LIKE item);
\copy stage FROM pstdin CSV HEADER
\copy (SELECT * FROM stage WHERE quantity <= 0) TO rejects.csv CSV HEADER
INSERT INTO item SELECT * FROM stage WHERE quantity > 0;
COMMIT;
