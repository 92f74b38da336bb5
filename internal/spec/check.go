package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
)

// mostConnections bounds Options.Connections, and with it the memory in batches.
const mostConnections = 64

// Check returns a usage error if the options contradict each other. The stages
// that read them check their values.
func (o Options) Check() error {
	keyless := len(o.Key) == 0
	updates := o.Newer != "" || len(o.UpdateColumns) > 0 || len(o.OnUpdate) > 0 || o.UpdateIf != ""
	leavesOut := o.OnConflict == Skip || !o.Inserts()
	return cmp.Or(
		report.Refuse(!slices.Contains([]Action{"", Update, Skip}, o.OnConflict), fmt.Sprintf("--on-conflict is update or skip, not %q", o.OnConflict), ""),
		report.Refuse(!slices.Contains([]Action{"", Insert, Skip, Reject}, o.OnMissing), fmt.Sprintf("--on-missing is insert, skip or reject, not %q", o.OnMissing), ""),
		report.Refuse(o.Table == "", "no table is named", "add --into TABLE"),
		report.Refuse(keyless && o.Newer != "", "--newer needs --key", "name the columns that identify a row"),
		report.Refuse(keyless && (updates || leavesOut || o.DeleteMissing),
			"--on-conflict, --on-missing, --update-columns, --on-update, --update-if and --delete-missing need --key",
			"name the columns that identify a row"),
		report.Refuse(o.OnConflict == Skip && updates, "--on-conflict skip never updates, so --newer, --update-columns, --on-update and --update-if would do nothing",
			"leave out one or the other"),
		report.Refuse(o.Replace && leavesOut,
			"--replace makes the table's contents the input, which --on-conflict skip and --on-missing would prevent", "use --delete-missing"),
		report.Refuse(o.Deletes() && o.SkipLoaded, "--delete-missing and --replace need the whole input, and --skip-loaded leaves files out", "leave out --skip-loaded"),
		report.Refuse(!o.Deletes() && (o.DeleteWhere != "" || len(o.DeleteWithin) > 0 || o.MaxDelete != nil),
			"--delete-where, --delete-within and --max-delete need --delete-missing or --replace", ""),
		o.checkShaping(),
		o.checkKeeping(),
		report.Refuse(o.HasFolder() && o.Query != "", "--each-file, --archive and --quarantine are for files, and --query reads a database", "leave them out"),
		report.Refuse(o.Settle != 0 && !o.HasFolder(), "--settle needs --each-file, --archive or --quarantine", ""),
		report.Refuse(o.Settle < 0, "--settle cannot be negative", ""),
		o.checkSince(),
		report.Refuse(o.Reload && o.SkipLoaded, "--reload ignores what was loaded, and --skip-loaded relies on it", "leave out one or the other"),
		report.Refuse(o.MaxRejects != nil && !o.KeepsRejects(), "--max-rejects needs --rejects", "name a file for the bad rows, so that none is lost"),
		report.Refuse(o.MaxRejects != nil && *o.MaxRejects < 0 || o.MaxDelete != nil && *o.MaxDelete < 0 || o.BatchRows < 0,
			"--max-rejects, --max-delete and --batch-rows cannot be negative", ""),
		report.Refuse(o.Connections < 0 || o.Connections > mostConnections, "--connections must be from 1 to 64", ""),
		report.Refuse(len(o.Types) > 0 && !o.Create && !o.Evolve, "--type needs --create or --evolve", "an existing column keeps its type"),
		report.Refuse(o.CreateParents && len(o.Lookup) == 0, "--create-parents needs a --lookup", "add --lookup COL=PARENT.KEY"),
	)
}

func (o Options) checkShaping() error {
	return cmp.Or(
		report.Refuse(o.Explode != "" && o.Unpivot != "", "--explode and --unpivot each make several rows of a record, and would multiply them", "load each into a table of its own"),
		report.Refuse(o.Where != "" && strings.TrimSpace(o.Where) == "", "--where has no condition", "write one, as in --where \"status = 'open'\""),
		report.Refuse(!slices.Contains([]Keep{"", First, Last, NoneOfThem}, o.Distinct), fmt.Sprintf("--distinct is first, last or error, not %q", o.Distinct), ""),
		report.Refuse(o.Distinct != "" && len(o.Key) == 0, "--distinct needs --key", "name the columns that identify a row"),
		report.Refuse(o.Distinct != "" && o.Distinct != Last && o.SkipLoaded,
			fmt.Sprintf("--distinct %s must see all rows of a key, and --skip-loaded leaves the earlier ones out", o.Distinct),
			"leave out --skip-loaded; to keep what is stored, add --on-conflict skip"),
	)
}

func (o Options) checkKeeping() error {
	history, soft := len(o.History) > 0, o.SoftDelete != ""
	return cmp.Or(
		report.Refuse(history && (len(o.History) != 2 || strings.EqualFold(o.History[0], o.History[1])),
			"--history names two columns, for when a version begins and ends", "as in --history valid_from,valid_to"),
		report.Refuse((history || soft) && len(o.Key) == 0, "--history and --soft-delete need --key", "name the columns that identify a row"),
		report.Refuse(history && soft, "--history closes the version of a missing row, so --soft-delete has nothing to mark", "leave out --soft-delete"),
		report.Refuse(soft && !o.Deletes(), "--soft-delete needs --delete-missing or --replace", ""),
	)
}

// checkSince leaves to a poll what depends on its API.
func (o Options) checkSince() error {
	changes := o.SinceColumn != "" && o.Query != ""
	return cmp.Or(
		report.Refuse(o.Overlap < 0 || o.Overlap > 0 && o.SinceColumn == "", "--overlap needs --since-column, and cannot be negative", ""),
		report.Refuse(changes && len(o.Key) == 0, "--since-column reads some rows twice, so it needs --key", "name the columns that identify a row"),
		report.Refuse(changes && !o.Repeatable(), "--since-column reads some rows twice, and an --on-update that reads old would apply them twice", "leave out one or the other"),
		// A record has all of the rows that it expands to.
		report.Refuse(changes && o.Deletes() && (!o.Expands() || len(o.DeleteWithin) == 0),
			"--delete-missing and --replace need the whole input, and --since-column reads a part", "leave out one or the other"),
		report.Refuse(changes && o.Distinct != "" && o.Distinct != Last,
			fmt.Sprintf("--distinct %s must see all rows of a key, and --since-column leaves the earlier ones out", o.Distinct), "to keep what is stored, use --on-conflict skip"),
		report.Refuse(changes && o.SkipLoaded, "--skip-loaded is about files, and --since-column about a query", "leave out --skip-loaded"),
	)
}

// MovesFiles reports whether the load takes files out of their folder.
func (o Options) MovesFiles() bool { return o.Archive != "" || o.Quarantine != "" }

// HasFolder reports whether its input is a drop folder, where files come and go.
func (o Options) HasFolder() bool { return o.EachFile || o.MovesFiles() }

// KeptColumns names the columns that the load fills by itself, and no field may.
func (o Options) KeptColumns() []string {
	if o.SoftDelete != "" {
		return []string{o.SoftDelete}
	}
	return slices.DeleteFunc(slices.Clone(o.History), func(name string) bool { return strings.EqualFold(name, o.Newer) })
}

// Reshapes reports whether the rows that are written may be other than one for each record.
func (o Options) Reshapes() bool { return o.Expands() || o.Where != "" || o.Distinct != "" }

// WithoutReshaping returns the options for records that each are one row to write.
func (o Options) WithoutReshaping() Options {
	o.Explode, o.Unpivot, o.Where, o.Distinct = "", "", "", ""
	return o
}

// Expands reports whether a record may become several rows.
func (o Options) Expands() bool { return o.Explode != "" || o.Unpivot != "" }

// Refused returns the name of the first option that is set and that the front
// end does not take, or "".
func (e FrontEnd) Refused(o Options) string {
	for f := range o.given {
		switch {
		case slices.Contains(f.FrontEnds, e):
		case f.Flag == "":
			return f.Name
		default:
			return "--" + f.Flag
		}
	}
	return ""
}

// Inserts reports whether a row with an unknown key is inserted.
func (o Options) Inserts() bool { return cmp.Or(o.OnMissing, Insert) == Insert }

// KeepsRejects reports whether the load goes on after a bad row.
func (o Options) KeepsRejects() bool { return o.Rejects != "" || o.OnReject != nil }

// Deletes reports whether the load removes the stored rows that its input lacks.
func (o Options) Deletes() bool { return o.DeleteMissing || o.Replace }

// WithoutDeleting returns the options of a load that writes the same rows, and deletes none.
func (o Options) WithoutDeleting() Options {
	o.DeleteMissing, o.Replace, o.DeleteWhere, o.DeleteWithin, o.SoftDelete, o.MaxDelete = false, false, "", nil, "", nil
	return o
}

// DeletesAll reports whether it does so by first deleting all that are in scope.
func (o Options) DeletesAll() bool { return o.Replace && len(o.Key) == 0 }

// Repeatable reports whether loading the same rows again leaves the same table.
func (o Options) Repeatable() bool {
	for _, sql := range o.OnUpdate {
		if readsOld.MatchString(sql) {
			return false
		}
	}
	return o.DeletesAll() || len(o.Key) > 0
}

// readsOld finds the stored row's name, but for the string 'old'.
var readsOld = regexp.MustCompile(`(?i)(^|[^\w'])old\b|\bold($|[^\w'])`)
