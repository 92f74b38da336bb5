package write

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
)

// A Path is one way of doing less work than the row-wise strategy.
type Path int

// The fast paths. Each may depend on those before it.
const (
	SetBased Path = iota
	Observe
	Sift
	Spellings
	SelfReferences
	EarlierParents
	DirectCopy
	NoProbe
	ClientDrops
	RangeReadBack
	BlockReadBack
	KeyMap
	Fold
	ServerFold
	Screen
	Parallel
	BatchForeignKeys
	LZ4
	pathCount
)

// Paths yields every fast path.
func Paths(yield func(Path) bool) {
	for path := range pathCount {
		if !yield(path) {
			return
		}
	}
}

func (p Path) String() string {
	return [pathCount]string{
		SetBased:         "set-based UPDATE and INSERT",
		Observe:          "triggers and policies observed, in place of going row by row",
		Sift:             "only rows that may change something taken row by row",
		Spellings:        "spellings of a key matched once per batch",
		SelfReferences:   "parents in the table itself sought once per batch",
		EarlierParents:   "a lookup finds the rows above it in its own batch",
		DirectCopy:       "new rows by COPY straight into the table",
		NoProbe:          "no key probe while batches bring only new keys",
		ClientDrops:      "stale and unchanged rows dropped in the client",
		RangeReadBack:    "read-back by range for keys that lie close together",
		BlockReadBack:    "read-back by blocks for keys that are slow to compare",
		KeyMap:           "one scan for all batches, where row security bars the key's index",
		Fold:             "repeated keys folded in the client",
		ServerFold:       "hot keys folded in the server",
		Screen:           "only likely bad rows taken row by row",
		Parallel:         "several connections",
		BatchForeignKeys: "foreign keys checked once per batch",
		LZ4:              "lz4 for large values",
	}[p]
}

// A Step is one line of a plan's explanation.
type Step struct {
	Path     string `json:"path"`
	Used     bool   `json:"used"`
	Declined string `json:"declined,omitempty"` // why it is not used
}

// Explain lists the fast paths, each with the reason if the plan declines it.
func (p *Plan) Explain() []Step {
	steps := make([]Step, pathCount)
	for path := range pathCount {
		steps[path] = Step{Path: path.String(), Used: p.uses(path), Declined: p.declined[path]}
	}
	return steps
}

// RowByRow returns why each row is applied alone, or else what may yet have them go so.
func (p *Plan) RowByRow() (why, unless string) {
	return p.declined[SetBased], phrase.When(p.uses(Observe), p.code()+" turns out to read what the load writes")
}

// decline returns why a path may not be used, or "".
func decline(p *Plan, path Path) string {
	t := p.table
	needs := func(other Path) string { return p.declined[other] }
	keyless := phrase.When(len(p.Key) == 0, "there is no key")
	unprobed := phrase.When(!p.uses(Sift), needs(SetBased))

	switch path {
	case SetBased:
		return declineSetBased(p)
	case Observe:
		return cmp.Or(phrase.When(!t.RunsCode(), "no trigger or policy can read a table"), needs(SetBased))
	case Sift:
		return cmp.Or(keyless, declineProbe(p), declineDrops(p),
			phrase.When(p.computesKey(), "the key's expression may refuse a row"),
			phrase.When(t.Restricted && (t.PoliciesRead || t.ReadingFunctions), "a write may change which rows a policy shows"),
			phrase.When(!t.Server.Counts, "track_counts is off"),
			phrase.When(len(t.Members) > mostWatchedMembers, "the table has very many partitions"))
	case Spellings:
		return cmp.Or(keyless, phrase.When(p.bytewiseKey(), "a key has only one spelling"), unprobed)
	case SelfReferences:
		return cmp.Or(phrase.When(len(p.selfReferences) == 0, "no row refers to the table itself"), needs(SetBased))
	case EarlierParents:
		return cmp.Or(phrase.When(!p.LooksUpItself, "no lookup is in the table itself"), phrase.When(p.RowWiseOnly, "--row-by-row asks for it"),
			phrase.When(t.Rules || t.Kind == catalog.View || t.Kind == catalog.Foreign, "the target has rules, or is a view or a foreign table"))
	case DirectCopy:
		return cmp.Or(needs(SetBased),
			phrase.When(p.OnMissing != InsertMissing, "no row is inserted"),
			phrase.When(t.RowSecurity, "the table has row security"),
			phrase.When(len(p.guardedOnInsert()) > 0, "a trigger may change a new row's key or parent"),
			phrase.When(p.ReportKeys, "the inserted keys are wanted"),
			phrase.When(!p.copiesFrom(), "only the server can convert the time of a version"),
			phrase.When(p.DryRun && len(p.defaultIDs) > 0 && !p.drawsFirst(), "a default would draw ids in a dry run"),
			phrase.When(p.anyColumn(func(c *catalog.Column) bool { return !c.Type.Binary }), "a column's type has no binary form"))
	case NoProbe:
		return cmp.Or(keyless, needs(DirectCopy),
			phrase.When(len(p.defaultIDs) > 0 || t.VolatileDefaults, "a default may draw ids, which a failed COPY would use up"),
			phrase.When(t.RunsCode(), "a failed COPY would have run the table's code"),
			phrase.When(p.takesTurns(), "no unique index keeps a key to one current version"),
			phrase.When(p.index != nil && p.index.Deferrable, "the key is deferrable"))
	case ClientDrops:
		return cmp.Or(keyless, unprobed, declineDrops(p))
	case RangeReadBack:
		return cmp.Or(keyless, unprobed, phrase.When(p.index != nil && !p.index.Keys[0].Ordered, "the key's index has an order of its own"),
			phrase.When(!p.bytewiseKey(), "equal keys can have different bytes"))
	case BlockReadBack:
		return cmp.Or(needs(Spellings),
			phrase.When(t.Server.Version < 140000, "the server cannot read a range of blocks"),
			phrase.When(!hasLocations(t) || !p.canSearch(p.index), "the table has partitions or row security, or the role may not read all of it"),
			phrase.When(slices.ContainsFunc(p.Key, func(c *catalog.Column) bool { return !c.Type.Canonical() }), "the key's type has no one binary form"))
	case KeyMap:
		if p.canSearch(p.index) {
			return cmp.Or(keyless, "the key's index can be searched")
		}
		return cmp.Or(unprobed, phrase.When(!hasLocations(t), "the table has partitions, or the role may not read all of it"),
			phrase.When(slices.ContainsFunc(p.index.Keys, func(k catalog.IndexKey) bool { return !p.bytewiseTerm(k) && k.Hash == "" }), "the key's type has no hash function"))
	case Fold:
		return cmp.Or(needs(SetBased), needs(ClientDrops), declineFold(p),
			phrase.When(p.anyColumn(func(c *catalog.Column) bool { return !c.Type.Canonical() }), "only the server can compare jsonb"))
	case ServerFold:
		return cmp.Or(keyless, needs(SetBased), phrase.When(p.uses(Fold), "the client folds them"), declineFold(p),
			phrase.When(len(p.updatedColumns()) == 0, "no row is updated"), phrase.When(!t.CanSelect, "the role may not read whole rows"))
	case Screen:
		return cmp.Or(needs(SetBased), declineOutOfOrder(p),
			phrase.When(t.SetsAnyColumn || t.ReadingFunctions, "only the table's code can say which rows are bad"))
	case Parallel:
		return cmp.Or(needs(SetBased), declineOutOfOrder(p),
			phrase.When(p.takesTurns(), "no unique index keeps a key to one current version"),
			phrase.When(p.Connections < 2, "the load has one connection"),
			phrase.When(t.VolatileDefaults, "a default calls a user's function, which may draw ids"),
			phrase.When(len(p.defaultIDs) > 0 && !(p.drawsFirst() && !p.defaultIDs[0].Sequence.Cached),
				"a default draws ids, which must rise in input order and cannot be drawn beforehand"))
	case BatchForeignKeys:
		return cmp.Or(phrase.When(len(t.ForeignKeys) == 0, "the table has no foreign key"), needs(DirectCopy), declineBatchForeignKeys(p))
	case LZ4:
		return phrase.When(!t.Server.OffersLZ4, "the server lacks it, or a method has been chosen")
	}
	return "it has no conditions that prove it safe"
}

// declineProbe returns why the stored rows of a batch's keys cannot be sought at once.
func declineProbe(p *Plan) string {
	t := p.table
	return cmp.Or(
		phrase.When(p.RowWiseOnly, "--row-by-row asks for it"),
		phrase.When(t.Kind == catalog.View || t.Kind == catalog.Foreign, "the target is a view or a foreign table"),
		phrase.When(t.Kind == catalog.Ordinary && t.HasChildren, "other tables inherit from the table"),
		phrase.When(t.Rules, "the table has rules"),
		phrase.When(!p.canSendKeys(), "the key has an array, or its index takes NULLs for equal or cannot sort"))
}

func declineSetBased(p *Plan) string {
	t := p.table
	return cmp.Or(
		declineProbe(p),
		declineVersions(p),
		phrase.When(t.ChildConstraints, "a partition has constraints of its own"),
		phrase.When(t.RunsCode(), declineObserving(p)),
		phrase.When(slices.ContainsFunc(slices.Concat(p.guardedOnInsert(), p.guardedUnique()), func(c *catalog.Column) bool { return !c.CanSelect }),
			"a trigger may set a unique column that the role may not read"),
		declineSelfReferences(p),
		phrase.When(userSQLReads(p.Target), "--on-update or --update-if has a subquery, which may read the table"),
		phrase.When(p.callsReader, "--on-update or --update-if calls a function that may read the table"))
}

// declineObserving returns why the server's counters might not show all that the table's code can see.
func declineObserving(p *Plan) string {
	t := p.table
	return cmp.Or(
		phrase.When(t.StatementTriggers, "a trigger sees whole statements"),
		t.Opaque[t.Tree],
		phrase.When(!t.Server.Counts, "track_counts is off, so what "+p.code()+" reads cannot be seen"),
		phrase.When(t.Server.RoutesWrites, "Citus or TimescaleDB is installed, so what "+p.code()+" reads cannot be seen"),
		phrase.When(slices.ContainsFunc(t.Indexes, func(i catalog.Index) bool { return i.Exclusion }) ||
			slices.ContainsFunc(t.ForeignKeys, func(k catalog.ForeignKey) bool { return k.SelfRef && (k.Unchecked || !t.CanSelect) }),
			"a constraint's searches of the table cannot be told from those of "+p.code()))
}

func declineDrops(p *Plan) string {
	return cmp.Or(
		phrase.When(len(p.OnUpdate) > 0 || p.UpdateIf != "", "only the server can evaluate --on-update and --update-if"),
		phrase.When(p.Newer != nil && !p.Newer.Type.OrderedAsInteger(), "only the server can order the --newer column's type"),
		phrase.When(p.anyColumn(func(c *catalog.Column) bool { return !c.Type.Binary }), "a column's type has no binary form"))
}

// declineFold returns why a row must be written even though a later row of
// its batch overwrites it: something that we cannot ask may refuse it.
func declineFold(p *Plan) string {
	t := p.table
	return cmp.Or(
		phrase.When(p.History != nil, "--history keeps every version"),
		phrase.When(t.UserTriggers || t.ReadingFunctions || len(p.assigned) < len(p.compared) || t.RowSecurity || t.HasChildren || t.IsChild ||
			slices.ContainsFunc(t.Checks, func(c catalog.Check) bool { return !c.Valid }) ||
			slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return c.Generated }) ||
			slices.ContainsFunc(t.Indexes, func(i catalog.Index) bool { return i.Computed }),
			"a trigger, constraint or expression must see every version of a row"),
		phrase.When(t.Server.Recodes, "the database's encoding may lack a character of any version"))
}

// declineBatchForeignKeys is an allow-list. The path turns triggers off for a
// COPY, and each condition closes a way for bad data to commit meanwhile.
func declineBatchForeignKeys(p *Plan) string {
	t := p.table
	reason := cmp.Or(
		phrase.When(p.CallersTx, "the transaction is the caller's"),
		phrase.When(!p.MayReplicate, "the role may not set session_replication_role"),
		phrase.When(t.Kind != catalog.Ordinary || t.IsChild, "the table is partitioned or inherits"),
		phrase.When(t.Server.RoutesWrites, "Citus or TimescaleDB is installed"),
		phrase.When(!t.OnlyKeyTriggers, "an INSERT trigger is not an enabled foreign key check"),
		phrase.When(t.VolatileDefaults || t.ReadingFunctions, "a default or constraint calls a user's function, whose own writes would go unchecked"),
		phrase.When(t.RunsCode() && len(p.ownParents()) > 0, "the table refers to itself, and has a trigger"))
	for _, k := range t.ForeignKeys {
		why := declineForeignKey(p, k)
		if reason == "" && why != "" {
			reason = fmt.Sprintf("foreign key %s %s", k.Name, why)
		}
	}
	return reason
}

func declineForeignKey(p *Plan, k catalog.ForeignKey) string {
	return cmp.Or(
		phrase.When(!k.Simple, "is MATCH FULL, deferrable, temporal or not enforced"),
		phrase.When(!k.PlainParent, "has a parent with partitions, inheritance, rules or row security"),
		phrase.When(len(slices.Compact(slices.Sorted(slices.Values(k.Columns)))) < len(k.Columns), "names a column twice"),
		phrase.When(!k.SameTypes, "differs from its parent in type or collation"),
		phrase.When(!k.CanLock, "has a parent that the role may not SELECT and UPDATE"),
		phrase.When(p.anyOf(k.Columns, func(c *catalog.Column) bool { return p.place(c) < 0 && (c.Default != "" || c.Generated) }),
			"has a column that the server fills"),
		phrase.When(p.anyOf(k.Columns, func(c *catalog.Column) bool { return !c.Type.EqualAsBytes() }), "has a type that only the server can compare"))
}
