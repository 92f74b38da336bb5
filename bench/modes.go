package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/bench/item"
)

// modes holds the jobs that merge on an index's expression or predicate, delete only in
// a part of the table, or keep what is changed or gone.
var modes = []workload{
	severalTables,
	inMode("history", filled("history", "snapshots"), reloaded, "--history valid_from,valid_to", versionsSQL(false)).
		with(func(w *workload) { w.columns, w.ratio = versionColumns, 2 }),
	inMode("history-snapshot", filled("history", "snapshots"), snapshot, "--history valid_from,valid_to --delete-missing", versionsSQL(true)).
		with(func(w *workload) { w.columns = versionColumns }),
	inMode("soft-delete", filled("soft", "snapshots"), snapshot, "--delete-missing --soft-delete deleted_at", map[string]string{
		"MERGE and UPDATE": fmt.Sprintf(`
			ANALYZE stage (id)\;
			MERGE INTO item AS t USING stage AS s ON t.id = s.id
			WHEN MATCHED AND (%s OR deleted_at IS NOT NULL) THEN UPDATE SET (%s, deleted_at) = (%s, NULL)
			WHEN NOT MATCHED THEN INSERT VALUES (s.*)\;
			UPDATE item AS t SET deleted_at = now() WHERE deleted_at IS NULL AND NOT EXISTS (SELECT FROM stage AS s WHERE s.id = t.id)`,
			snapshot.differs("s"), snapshot.updated(), snapshot.incoming("s")),
		"one full join": fmt.Sprintf(`
			ANALYZE stage (id)\;
			MERGE INTO item AS t USING (
				SELECT coalesce(s.id, t.id) AS key, s.* FROM stage AS s FULL JOIN item AS t ON t.id = s.id
				WHERE CASE WHEN s.id IS NULL THEN deleted_at IS NULL ELSE %s OR deleted_at IS NOT NULL END
			) AS s ON t.id = s.key
			WHEN MATCHED AND s.id IS NULL THEN UPDATE SET deleted_at = now()
			WHEN MATCHED THEN UPDATE SET (%s, deleted_at) = (%s, NULL)
			WHEN NOT MATCHED THEN INSERT VALUES (s.id, %[3]s)`,
			snapshot.differs("s"), snapshot.updated(), snapshot.incoming("s")),
	}).with(func(w *workload) { w.columns = item.Header + ", deleted_at IS NULL" }),
	inMode("delete-within", filled("within", "snapshots"), oneStatus, "--delete-missing --delete-within status", map[string]string{
		"MERGE and DELETE": oneStatus.mergeSQL() + `\; DELETE FROM item AS t WHERE ` + inputsStatus + ` AND NOT EXISTS (SELECT FROM stage AS s WHERE s.id = t.id)`,
	}),
	inMode("replace-within", filled("within", "snapshots"), oneStatus, "", map[string]string{
		"DELETE and INSERT": `DELETE FROM item WHERE ` + inputsStatus + `\; INSERT INTO item TABLE stage`,
	}).with(func(w *workload) { w.flags = "--replace --delete-within status" }),
	inMode("expression-key", filled("lower", "items"), byCode, "", onIndex(byCode, "lower(t.code) = lower(s.code)", "(lower(code))")),
	inMode("partial-key", filled("partial", "items"), mixed, "", onIndex(mixed, "t.id = s.id AND deleted_at IS NULL", "(id) WHERE deleted_at IS NULL")),
}

var (
	reloaded  = staged{input: "snapshots/reload.csv", key: "id", columns: item.Header}
	snapshot  = staged{input: "snapshots/next.csv", key: "id", columns: item.Header}
	oneStatus = staged{input: "snapshots/delivered.csv", key: "id", columns: item.Header}
	byCode    = staged{input: mixed.input, key: "code", columns: item.Header, respells: true}
)

const (
	// versionColumns show whether a version is new and current, since the two sides' clocks differ.
	versionColumns = item.Header + ", valid_from > '2021-01-01', valid_to IS NULL"
	inputsStatus   = "status = ANY (ARRAY(SELECT DISTINCT status FROM stage))"
)

// inMode is merging with more flags, beside the statements, by name, that could be the fastest.
func inMode(name string, start fixture, s staged, flags string, statements map[string]string) workload {
	w := merging(name, start, s)
	w.flags, w.rivals = w.flags+" "+flags, nil
	for _, name := range slices.Sorted(maps.Keys(statements)) {
		w.rivals = append(w.rivals, rival{name, s.run(statements[name])})
	}
	return w
}

// versionsSQL returns the ways to close the versions that have changed, or are missing too, and to insert the next.
func versionsSQL(closesMissing bool) map[string]string {
	join, missing := "LEFT", ""
	if closesMissing {
		join = "FULL"
		missing = `\; UPDATE item AS t SET valid_to = now() WHERE valid_to IS NULL AND NOT EXISTS (SELECT FROM stage AS s WHERE s.id = t.id)`
	}
	return map[string]string{
		"UPDATE and INSERT": fmt.Sprintf(`
			ANALYZE stage (id)\;
			UPDATE item AS t SET valid_to = now() FROM stage AS s WHERE t.id = s.id AND valid_to IS NULL AND %s\;
			INSERT INTO item SELECT *, now() FROM stage AS s WHERE NOT EXISTS (SELECT FROM item AS t WHERE t.id = s.id AND valid_to IS NULL)%s`,
			snapshot.differs("s"), missing),
		"one join": fmt.Sprintf(`
			ANALYZE stage (id)\;
			CREATE TEMP TABLE changed AS SELECT t.at, s.* FROM stage AS s %s JOIN (SELECT ctid AS at, * FROM item WHERE valid_to IS NULL) AS t ON t.id = s.id WHERE %s\;
			UPDATE item SET valid_to = now() WHERE ctid = ANY (ARRAY(SELECT at FROM changed))\;
			INSERT INTO item SELECT %s, now() FROM changed WHERE id IS NOT NULL`,
			join, snapshot.differs("s"), item.Header),
	}
}

// onIndex returns the ways to merge by a condition, which is that of an index.
func onIndex(s staged, match, index string) map[string]string {
	return map[string]string{
		"MERGE": fmt.Sprintf(`
			ANALYZE stage (%s)\;
			MERGE INTO item AS t USING stage AS s ON %s
			WHEN MATCHED AND %s THEN UPDATE SET (%s) = ROW(%s) WHEN NOT MATCHED THEN INSERT VALUES (s.*)`,
			s.key, match, s.differs("s"), s.updated(), s.incoming("s")),
		"ON CONFLICT": fmt.Sprintf(`INSERT INTO item AS t TABLE stage ON CONFLICT %s DO UPDATE SET (%s) = ROW(%s) WHERE %s`,
			index, s.updated(), s.incoming("excluded"), s.differs("excluded")),
	}
}
