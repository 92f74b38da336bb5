#variable_conflict use_column
DECLARE
    pgpour_rows     stage[] := ARRAY(SELECT s FROM stage AS s ORDER BY pgpour_row);
    pgpour_total    int := cardinality(pgpour_rows);
    pgpour_verdicts int[] := array_fill(0, ARRAY[pgpour_total]);
    pgpour_keys     json[] := '{}';
    pgpour_problems json[] := '{}';
    pgpour_known    int[] := '{0, 1}'; -- for each row, how many before it are already rejected
    pgpour_until    timestamptz := statement_timestamp() + interval '750 milliseconds';
    pgpour_late     bool := false;
    pgpour_stirred  bool := false;
    pgpour_changes  bigint;
    pgpour_r        stage;
    pgpour_verdict  int;
    pgpour_inserting bool;
    pgpour_key      json;
    pgpour_at       int;
    pgpour_retried  int := 0; -- the last row that broke a unique index,
    pgpour_failures int;      -- and how often
    -- Rows are tried a chunk at a time. A subtransaction for each would use up
    -- transaction ids and slow down every other session's snapshots.
    pgpour_next     int := 1;
    pgpour_chunk    int := 64;
    pgpour_last     int;
    pgpour_detail text; pgpour_hint text; pgpour_column text; pgpour_constraint text;
BEGIN
    WHILE pgpour_next <= pgpour_total LOOP
        pgpour_last := least(pgpour_next + pgpour_chunk - 1, pgpour_total);
        BEGIN
            FOR pgpour_i IN pgpour_next .. pgpour_last LOOP
                CONTINUE WHEN pgpour_verdicts[pgpour_i] = 6;
                IF cardinality(pgpour_problems) + coalesce(pgpour_known[pgpour_i], 0) > 3 AND (
                    SELECT count(*) FROM unnest(pgpour_verdicts[:pgpour_i]) AS v WHERE v = 6
                ) + coalesce(pgpour_known[pgpour_i], 0) > 3 THEN
                    pgpour_total := pgpour_i - 1;
                    EXIT;
                END IF;
                IF clock_timestamp() > pgpour_until AND pgpour_i > 1 THEN
                    pgpour_late := true;
                    pgpour_total := pgpour_i - 1;
                    EXIT;
                END IF;
                pgpour_at := pgpour_i;
                pgpour_r := pgpour_rows[pgpour_i];
                pgpour_verdict := NULL;
                IF pgpour_verdict IS NULL THEN
                    INSERT INTO "s"."order" AS old ("Code", "seen", "shop") OVERRIDING SYSTEM VALUE SELECT new."Code", new."seen", new."shop" FROM (SELECT pgpour_r.pgpour_0 AS "Code", pgpour_r.pgpour_1 AS "seen", pgpour_r.pgpour_2 AS "shop", pgpour_r.pgpour_row AS pgpour_row) AS new;
                    -- A trigger or rule that stops an insert has either sent the row elsewhere or dropped it.
                    IF FOUND THEN pgpour_verdict := 1;
                    ELSE pgpour_verdict := 5;
                    END IF;
                END IF;
                pgpour_verdicts[pgpour_i] := pgpour_verdict;
            END LOOP;
            pgpour_next := pgpour_last + 1;
            pgpour_chunk := least(pgpour_chunk * 2, 2048);
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            -- These classes are about the connection, the server or the statement, unless a RAISE chose them.
            GET STACKED DIAGNOSTICS pgpour_detail = PG_EXCEPTION_CONTEXT;
            IF left(SQLSTATE, 2) = '40' OR split_part(pgpour_detail, chr(10), 1) NOT LIKE '%PL/pgSQL%RAISE%'
                AND left(SQLSTATE, 2) IN ('08', '0A', '25', '28', '3D', '3F', '42', '53', '55', '57', '58', 'F0', 'XX') THEN
                RAISE;
            END IF;
            pgpour_inserting := pgpour_verdict IS NULL;
            pgpour_verdict := 6;
            IF pgpour_verdict = 6 THEN
                GET STACKED DIAGNOSTICS pgpour_detail = PG_EXCEPTION_DETAIL, pgpour_hint = PG_EXCEPTION_HINT,
                    pgpour_column = COLUMN_NAME, pgpour_constraint = CONSTRAINT_NAME;
                pgpour_verdicts[pgpour_at] := 6;
                pgpour_problems := pgpour_problems || json_build_object(
                    'At', pgpour_at, 'State', SQLSTATE, 'Message', left(SQLERRM, 500), 'Detail', left(pgpour_detail, 300),
                    'Hint', left(pgpour_hint, 300), 'Column', pgpour_column, 'Constraint', pgpour_constraint);
            END IF;
            -- The chunk's rows before this one were undone. More bad rows are likely near.
            pgpour_chunk := 8;
        END;
    END LOOP;
    PERFORM set_config('pgpour.outcome', json_build_object(
        'Verdicts', array_to_string(pgpour_verdicts[:pgpour_total], ''), 'Problems', pgpour_problems, 'Late', pgpour_late, 'Stirred', pgpour_stirred,
        'Keys', ARRAY(SELECT pgpour_keys[i] FROM generate_subscripts(pgpour_keys, 1) AS i
                      WHERE i <= pgpour_total AND pgpour_verdicts[i] = 1 AND pgpour_keys[i] IS NOT NULL))::text, true);
END
