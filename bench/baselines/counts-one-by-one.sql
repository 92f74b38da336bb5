-- psql -f counts-one-by-one.sql < counts.csv. The trigger must see every version, and no statement may write a row twice.
BEGIN;
CREATE TEMP TABLE stage (id bigint, n bigint);
\copy stage FROM pstdin CSV HEADER
DO $$
DECLARE s stage;
BEGIN
    FOR s IN TABLE stage LOOP
        UPDATE counter SET n = s.n WHERE id = s.id;
        IF NOT FOUND THEN INSERT INTO counter VALUES (s.*); END IF;
    END LOOP;
END $$;
COMMIT;
