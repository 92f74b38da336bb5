#variable_conflict use_column
DECLARE
    old             {{.Table}};
    new             record;
    pgpour_version  {{.Table}};
    pgpour_changed  bool;
    pgpour_verdict  int;
    pgpour_verdicts int[] := '{}';
BEGIN
    FOR new IN SELECT * FROM {{.From}} ORDER BY pgpour_step LOOP
        IF new.pgpour_first THEN
            SELECT old.* INTO STRICT pgpour_version FROM {{.Table}} AS old WHERE {{.Match}} FOR NO KEY UPDATE;
            old := pgpour_version;
            pgpour_changed := false;
        END IF;
        pgpour_verdict := {{.Verdict}};
        pgpour_verdicts[new.pgpour_step] := pgpour_verdict;
        IF pgpour_verdict = {{.Updated}} THEN
{{- range .Columns}}
            pgpour_version.{{.Name}} := {{.Value}};
{{- end}}
{{- range .Columns}}
            old.{{.Name}} := pgpour_version.{{.Name}};
{{- end}}
            IF ({{.Doubtful}}) THEN
                RAISE 'a version of the row may be refused';
            END IF;
            pgpour_changed := true;
        END IF;
        IF new.pgpour_last AND pgpour_changed THEN
            {{.Update}};
        END IF;
    END LOOP;
    PERFORM set_config('pgpour.outcome', array_to_string(pgpour_verdicts, ''), true);
END
