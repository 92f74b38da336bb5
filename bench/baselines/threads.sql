-- psql -f threads.sql < threads.csv, for rows that are known to be new
BEGIN;
SET LOCAL work_mem = '256MB';
SET LOCAL temp_buffers = '1GB';
SET LOCAL jit = off;
CREATE TEMP TABLE stage (id bigint DEFAULT nextval('reply_id_seq'), code text, parent text, body text);
\copy stage (code, parent, body) FROM pstdin CSV HEADER
INSERT INTO reply (id, code, parent_id, body)
SELECT s.id, s.code, coalesce(staged.id, stored.id), s.body
FROM stage AS s LEFT JOIN stage AS staged ON staged.code = s.parent LEFT JOIN reply AS stored ON stored.code = s.parent;
COMMIT;
