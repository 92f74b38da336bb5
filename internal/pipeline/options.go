package pipeline

import (
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// Options has the fields of the public Options, which documents them. Every
// front end converts that type to this one, so the compiler keeps them alike.
type Options struct {
	Table          string
	Create, Evolve bool
	Types          map[string]string

	Key                   []string
	OnConflict, OnMissing Action
	Newer                 string
	UpdateColumns         []string
	OnUpdate              map[string]string
	UpdateIf              string

	DeleteMissing, Replace bool
	DeleteWhere            string
	MaxDelete              *int64

	Map                    map[string]string
	Ignore                 []string
	Const, Compute, Lookup map[string]string
	CreateParents          bool

	Rejects    string
	MaxRejects *int64

	Atomic, DryRun, Reload, SkipLoaded, LockTable bool

	Query                                      string
	Format, Delimiter, Quote, Escape, Encoding string
	SkipRows                                   *int
	NoHeader                                   bool
	Names                                      []string
	Sheet, Records                             string
	Null, KeepEmpty                            []string
	Trim, StripNUL                             bool
	Decimal, DateOrder, Epoch, Timezone        string

	Connections, BatchRows int

	Progress func(Progress)
	Inserted func(key []string)
}

// An Action is what becomes of a row.
type Action string

// The actions.
const (
	Insert Action = "insert"
	Update Action = "update"
	Skip   Action = "skip"
	Reject Action = "reject"
)

// Config sorts the options by the stage that they concern.
func (o Options) Config() (Config, error) {
	cfg := Config{
		Table: o.Table, Create: o.Create, Evolve: o.Evolve, Query: o.Query,
		Source: source.Options{
			Format: o.Format, Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape, Encoding: o.Encoding,
			SkipRows: o.SkipRows, NoHeader: o.NoHeader, Names: o.Names, Sheet: o.Sheet, Records: o.Records,
		},
		Shape: shape.Options{
			Map: o.Map, Const: o.Const, Compute: o.Compute, Types: o.Types, Lookup: o.Lookup, Ignore: o.Ignore,
			CreateParents: o.CreateParents, Null: o.Null, KeepEmpty: o.KeepEmpty, Trim: o.Trim, StripNUL: o.StripNUL,
			Decimal: o.Decimal, DateOrder: o.DateOrder, Epoch: o.Epoch, Timezone: o.Timezone,
		},
		Merge: Merge{
			Key: o.Key, Newer: o.Newer, SkipKnown: o.OnConflict == Skip,
			UpdateColumns: o.UpdateColumns, OnUpdate: o.OnUpdate, UpdateIf: o.UpdateIf,
		},
		DeleteMissing: o.DeleteMissing, Replace: o.Replace, Deletion: write.Deletion{Where: o.DeleteWhere, Most: o.MaxDelete},
		Rejects: o.Rejects, MaxRejects: o.MaxRejects,
		Atomic: o.Atomic, DryRun: o.DryRun, LockTable: o.LockTable, Reload: o.Reload, SkipLoaded: o.SkipLoaded,
		Connections: o.Connections, BatchRows: o.BatchRows, Progress: o.Progress, Inserted: o.Inserted,
	}
	if o.OnConflict != "" && o.OnConflict != Update && o.OnConflict != Skip {
		return cfg, report.Usagef("--on-conflict is update or skip, not %q", o.OnConflict)
	}
	switch o.OnMissing {
	case "", Insert:
	case Skip:
		cfg.Merge.OnMissing = write.SkipMissing
	case Reject:
		cfg.Merge.OnMissing = write.RejectMissing
	default:
		return cfg, report.Usagef("--on-missing is insert, skip or reject, not %q", o.OnMissing)
	}
	return cfg, nil
}
