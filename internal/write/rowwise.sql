#variable_conflict use_column
DECLARE
    pgpour_rows     {{.Stage}}[] := ARRAY(SELECT s FROM {{.Stage}} AS s ORDER BY pgpour_row);
    pgpour_total    int := cardinality(pgpour_rows);
    pgpour_verdicts int[] := array_fill(0, ARRAY[pgpour_total]);
    pgpour_keys     json[] := '{}';
    pgpour_problems json[] := '{}';
    pgpour_known    int[] := {{.KnownBad}}; -- for each row, how many before it are already rejected
    pgpour_until    timestamptz := {{.Until}};
    pgpour_late     bool := false;
    pgpour_stirred  bool := false;
    pgpour_changes  bigint;
    pgpour_r        {{.Stage}};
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
{{- if .Locates}}
    pgpour_locations tid[] := array_fill(NULL::tid, ARRAY[pgpour_total]); -- by key
    pgpour_location tid;
    pgpour_located  bool;
{{- end}}
{{- with .Returns}}
    pgpour_former   tid;
    pgpour_since    {{.Time}};
{{- end}}
{{- if .WaitInFull}}
    pgpour_patience text := current_setting('lock_timeout');
    pgpour_in_full  text;
{{- end}}
BEGIN
{{- if .WaitInFull}}
    PERFORM {{.WaitInFull}};
    pgpour_in_full := current_setting('lock_timeout');
{{- end}}
    WHILE pgpour_next <= pgpour_total LOOP
        pgpour_last := least(pgpour_next + pgpour_chunk - 1, pgpour_total);
        BEGIN
            FOR pgpour_i IN pgpour_next .. pgpour_last LOOP
                CONTINUE WHEN pgpour_verdicts[pgpour_i] = {{.Rejected}};
                IF cardinality(pgpour_problems) + coalesce(pgpour_known[pgpour_i], 0) > {{.Budget}} AND (
                    SELECT count(*) FROM unnest(pgpour_verdicts[:pgpour_i]) AS v WHERE v = {{.Rejected}}
                ) + coalesce(pgpour_known[pgpour_i], 0) > {{.Budget}} THEN
                    pgpour_total := pgpour_i - 1;
                    EXIT;
                END IF;
                IF clock_timestamp() > pgpour_until AND pgpour_i > 1{{if .Expanded}} AND (pgpour_rows[pgpour_i]).pgpour_record > (pgpour_rows[pgpour_i - 1]).pgpour_record{{end}} THEN
                    pgpour_late := true;
                    pgpour_total := pgpour_i - 1;
                    EXIT;
                END IF;
                pgpour_at := pgpour_i;
                pgpour_r := pgpour_rows[pgpour_i];
                pgpour_verdict := NULL;
{{- if .Changes}}
                pgpour_changes := {{.Changes}};
{{- end}}
{{- if .Verdict}}
{{- if .Locates}}
                pgpour_location := pgpour_locations[pgpour_r.pgpour_key_number];
{{- end}}
                FOR pgpour_try IN 1 .. 5 LOOP
{{- if .Locates}}
                    pgpour_located := pgpour_location IS NOT NULL;
{{- end}}
                    {{.Verdict}};
{{- if .Locates}}
                    CONTINUE WHEN pgpour_verdict IS NULL AND pgpour_located; -- the row has moved
{{- end}}
                    EXIT WHEN pgpour_verdict IS DISTINCT FROM {{.Updated}};
{{- if .Update}}
                    -- Only a row that will be written is locked. It may have changed or gone meanwhile.
{{- if .WaitInFull}}
                    IF pgpour_in_full <> pgpour_patience THEN PERFORM set_config('lock_timeout', pgpour_patience, true); END IF;
{{- end}}
                    {{.Verdict}} FOR NO KEY UPDATE OF old;
{{- if .WaitInFull}}
                    IF pgpour_in_full <> pgpour_patience THEN PERFORM set_config('lock_timeout', pgpour_in_full, true); END IF;
{{- end}}
                    IF pgpour_verdict = {{.Updated}} THEN
{{- if .Version}}
                        {{.Version}};
                        IF NOT FOUND THEN {{.Update}}; END IF;
{{- else}}
                        {{.Update}};
{{- end}}
                        IF NOT FOUND THEN pgpour_verdict := {{.Skipped}}; END IF;
{{- if .Lost}}
                        IF NOT EXISTS ({{.Find}}) THEN RAISE {{.Lost}}; END IF;
{{- end}}
                    END IF;
                    EXIT WHEN pgpour_verdict IS NOT NULL;
                    IF pgpour_try = 5 THEN RAISE {{.Unlockable}}; END IF;
{{- end}}
                END LOOP;
{{- if .Locates}}
                pgpour_locations[pgpour_r.pgpour_key_number] := pgpour_location;
{{- end}}
                IF pgpour_verdict = {{.Unwritable}} THEN
                    RAISE generated_always USING MESSAGE = 'the stored row has another value for an identity column that is GENERATED ALWAYS';
                END IF;
{{- end}}
{{- if .Returns}}
                pgpour_since := NULL;
                IF pgpour_verdict IS NULL AND pgpour_r.pgpour_was_at IS NOT NULL THEN
                    {{.Returns.FindThere}};
                    IF NOT FOUND THEN {{.Returns.FindAnywhere}}; END IF;
                    IF pgpour_verdict IN ({{.Inserted}}, {{.Updated}}) THEN
                        {{.Returns.Revive}};
                        IF NOT FOUND THEN pgpour_verdict := {{.Skipped}};
{{- if .Lost}}
                        ELSIF NOT EXISTS ({{.Find}}) THEN RAISE {{.Lost}};
{{- end}}
                        END IF;
{{- if .ReportKeys}}
                        pgpour_keys[pgpour_i] := pgpour_key;
{{- end}}
                    END IF;
                END IF;
{{- end}}
                IF pgpour_verdict IS NULL THEN
{{- if .Insert}}
                    {{.Insert}};
{{- if .Lost}}
                    IF FOUND AND NOT EXISTS ({{.Find}}) THEN RAISE {{.Lost}}; END IF;
{{- end}}
                    -- A trigger or rule that stops an insert has either sent the row elsewhere or dropped it.
                    IF FOUND THEN pgpour_verdict := {{.Inserted}};
{{- if .Verdict}}
                    ELSIF EXISTS ({{.Find}}) THEN pgpour_verdict := {{.Inserted}};
{{- end}}
                    ELSE pgpour_verdict := {{.Stopped}};
                    END IF;
{{- if .ReportKeys}}
                    pgpour_keys[pgpour_i] := pgpour_key;
{{- end}}
{{- else if .RejectMissing}}
                    RAISE no_data_found USING MESSAGE = 'no stored row has this key', HINT = '--on-missing insert adds it, and --on-missing skip passes over it';
{{- else}}
                    pgpour_verdict := {{.Skipped}};
{{- end}}
                END IF;
                pgpour_verdicts[pgpour_i] := pgpour_verdict;
{{- if .Changes}}
                IF {{.Changes}} - pgpour_changes > (pgpour_verdict = {{.Updated}})::int THEN
                    pgpour_stirred := true;
                    pgpour_total := pgpour_i;
                    EXIT;
                END IF;
{{- end}}
            END LOOP;
            pgpour_next := pgpour_last + 1;
            pgpour_chunk := least(pgpour_chunk * 2, 2048);
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            -- These classes are about the connection, the server or the statement, unless a RAISE chose them.
            GET STACKED DIAGNOSTICS pgpour_detail = PG_EXCEPTION_CONTEXT;
            IF left(SQLSTATE, 2) = '40' OR split_part(pgpour_detail, chr(10), 1) NOT LIKE '%PL/pgSQL%RAISE%'
                AND left(SQLSTATE, 2) IN ('08', '0A', '25', '28', '3D', '3F', '42', '53', '55', '57', '58', 'F0', 'XX')
                {{- if .Restricted}} AND SQLSTATE <> '42501'{{end}} THEN
                RAISE;
            END IF;
            pgpour_inserting := pgpour_verdict IS NULL;
            pgpour_verdict := {{.Rejected}};
{{- if .Verdict}}
            -- Another session may have just inserted the key, and may have deleted it again.
            IF SQLSTATE = '23505' THEN
                pgpour_failures := CASE pgpour_retried WHEN pgpour_at THEN pgpour_failures + 1 ELSE 1 END;
                pgpour_retried := pgpour_at;
                IF pgpour_failures = 1 OR pgpour_failures < 4 AND pgpour_inserting AND EXISTS ({{.Find}}) THEN
                    pgpour_verdict := NULL;
                END IF;
            END IF;
{{- end}}
            IF pgpour_verdict = {{.Rejected}} THEN
                GET STACKED DIAGNOSTICS pgpour_detail = PG_EXCEPTION_DETAIL, pgpour_hint = PG_EXCEPTION_HINT,
                    pgpour_column = COLUMN_NAME, pgpour_constraint = CONSTRAINT_NAME;
                pgpour_verdicts[pgpour_at] := {{.Rejected}};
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
                      WHERE i <= pgpour_total AND pgpour_verdicts[i] = {{.Inserted}} AND pgpour_keys[i] IS NOT NULL))::text, true);
END
