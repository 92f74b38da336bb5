package report

// Counts says what became of the rows. Read is the sum of the fields from
// Resumed to Rejected.
type Counts struct {
	Read      int64 `json:"read"`
	Resumed   int64 `json:"resumed"` // committed by an earlier run of the same load
	Inserted  int64 `json:"inserted"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"` // the stored row already had these values
	Stale     int64 `json:"stale"`     // the stored row was newer
	Skipped   int64 `json:"skipped"`   // left out by an option or a trigger
	Rejected  int64 `json:"rejected"`  // set aside as bad
	Deleted   int64 `json:"deleted"`   // stored rows that the input lacked
}

// Add adds each of o's counts to c's.
func (c *Counts) Add(o Counts) {
	c.Read += o.Read
	c.Resumed += o.Resumed
	c.Inserted += o.Inserted
	c.Updated += o.Updated
	c.Unchanged += o.Unchanged
	c.Stale += o.Stale
	c.Skipped += o.Skipped
	c.Rejected += o.Rejected
	c.Deleted += o.Deleted
}

// ByOutcome returns the counts of what was done now, by their names in the summary.
func (c Counts) ByOutcome() map[string]int64 {
	return map[string]int64{
		"inserted": c.Inserted, "updated": c.Updated, "unchanged": c.Unchanged, "stale": c.Stale, "skipped": c.Skipped, "rejected": c.Rejected, "deleted": c.Deleted,
	}
}

// Changed reports whether any row was written or deleted.
func (c Counts) Changed() bool { return c.Inserted+c.Updated+c.Deleted > 0 }

// Since returns the counts of a run that went on from earlier, and came to c.
func (c Counts) Since(earlier Counts) Counts {
	return Counts{
		Read: c.Read, Resumed: earlier.Read,
		Inserted: c.Inserted - earlier.Inserted, Updated: c.Updated - earlier.Updated, Unchanged: c.Unchanged - earlier.Unchanged,
		Stale: c.Stale - earlier.Stale, Skipped: c.Skipped - earlier.Skipped, Rejected: c.Rejected - earlier.Rejected,
	}
}

// A Cascade is what foreign keys did to another table when a load deleted rows.
type Cascade struct {
	Table   string `json:"table"`
	Deleted int64  `json:"deleted"`
	Updated int64  `json:"updated"` // by SET NULL or SET DEFAULT
}
