package migrate

import (
	"errors"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/spec"
)

// stopHalfway leaves the blog's notes unfinished, and then mends the source.
func stopHalfway(t *testing.T, opts Options) (pair, Options) {
	p := newPair(t, blogSource+`; INSERT INTO note VALUES (6, 99, 'orphan')`, blogTarget+`; INSERT INTO note (body) VALUES ('ours')`)
	opts.Plan = p.plan(blogPlan)
	p.wantFailure(opts, "notes:6")
	p.source.Exec(t, `UPDATE note SET author_id = 1 WHERE id = 6`)
	return p, opts
}

func TestAPlanThatWouldHaveWrittenOtherRowsDoesNotResume(t *testing.T) {
	p, opts := stopHalfway(t, Options{})
	for edit, want := range map[[2]string]string{
		{", refs: {author_id: authors}", ""}:                                                        "other parents",
		{"author_id: authors", "author_id: notes"}:                                                  "stream notes",
		{"into: note, id: id", "into: note"}:                                                        "are not the same",
		{"into: note,", "into: note, const: {body: x},"}:                                            "are not the same",
		{"notes: {select: SELECT * FROM note", "new: {select: SELECT * FROM note ORDER BY id DESC"}: "5 rows of stream notes",
	} {
		if !p.wantFailure(Options{Plan: p.plan(strings.Replace(blogPlan, edit[0], edit[1], 1))}, want) {
			t.Errorf("with %q the error is not ErrChanged", edit[1])
		}
	}
	opts.Plan = p.plan(strings.Replace(blogPlan, "notes: {select: SELECT * FROM note", "new: {select: SELECT * FROM note ORDER BY id", 1))
	p.migrate(opts, "authors 4 resumed", "new 5 resumed 1 inserted")
	p.migrate(opts, "authors 4 resumed", "new 6 resumed")
}

func TestAddingMatchMendsAPlanThatStoppedAtADuplicate(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	p.wantFailure(Options{Plan: p.plan(strings.Replace(blogPlan, ", match: [email]", "", 1))}, "authors:2")
	p.migrate(Options{Plan: p.plan(blogPlan)}, "authors 1 resumed 1 inserted 2 skipped", "notes 5 inserted")
	p.target.WantRows(t, signedNotes, blogNotes...)
}

func TestChildrenFollowParentsThatWereMigratedAgain(t *testing.T) {
	p, opts := stopHalfway(t, Options{})
	p.target.Exec(t, `TRUNCATE author`)
	p.migrate(opts, "authors 3 inserted 1 skipped", "notes 1 resumed 1 inserted 4 updated")
	p.target.WantRows(t, signedNotes, "ours|NULL", "by ann|Ann", "by bob|Bob", "by cy|Cy", "by ann too|Ann", "by nobody|NULL", "orphan|Ann")
}

func TestDeletedRowsAreNotTakenForResumed(t *testing.T) {
	p, opts := stopHalfway(t, Options{Options: spec.Options{Reload: true}})
	p.target.Exec(t, `DELETE FROM note WHERE body <> 'ours'; DELETE FROM author WHERE id > 2`)
	p.wantFailure(Options{Plan: opts.Plan}, "none of them any more", "--reload")
	p.migrate(opts, "authors 2 inserted 2 skipped", "notes 6 inserted")
}

func TestTheSameCommandFinishesAReload(t *testing.T) {
	p, opts := stopHalfway(t, Options{Options: spec.Options{Reload: true}})
	p.migrate(opts, "authors 4 resumed", "notes 5 resumed 1 inserted")
	p.migrate(opts, "authors 1 inserted 3 skipped", "notes 6 inserted")
}

func TestNowIsTheSameEachTimeThatAStreamIsRead(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	opts := Options{Verify: true, Plan: p.plan(`streams: {notes: {select: "SELECT id, NOW(6) AS body FROM note", into: note, id: id}}`)}
	p.migrate(opts, "notes 5 inserted")
	p.migrate(opts, "notes 5 resumed")
}

func TestAStreamThatAnotherProcessHasEnteredAnewIsNotWrittenTwice(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	plan, overtaken := p.plan(blogPlan), false
	_, err := p.try(t.Context(), Options{Plan: plan, Options: spec.Options{Progress: func(at spec.Progress) {
		if at.Stream == "notes" && at.Phase == spec.Loading && !overtaken {
			overtaken = true
			p.source.Exec(t, `INSERT INTO note VALUES (6, 1, 'new')`)
			p.migrate(Options{Plan: plan}, "authors 4 resumed", "notes 6 inserted")
		}
	}}})
	if !errors.Is(err, ledger.ErrFenced) {
		t.Errorf("error = %v, want %v", err, ledger.ErrFenced)
	}
	p.target.WantRows(t, `SELECT count(*) FROM note`, "6")
}

func TestTheIDMapIsRightWhenRowsComeInAnotherOrder(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	opts := Options{IDMap: p.file("ids.csv"), Plan: p.plan(`
streams:
  notes: {select: "SELECT a.id * 100 + b.id AS id, a.id * 100 + b.id AS body FROM note a, note b ORDER BY RAND()", into: note, id: id}`)}
	p.migrate(opts)
	wantParts(t, readFile(t, opts.IDMap), p.target.Rows(t, `SELECT format(E'notes,%s,%s\n', body, id) FROM note`)...)
}

func TestACopyDoesNotResumeIntoATableOfAnOlderShape(t *testing.T) {
	p := newPair(t, `CREATE TABLE t (s text, price decimal(5,1)); INSERT INTO t VALUES ('\0', 1)`, "")
	p.wantFailure(Options{}, "NUL")
	p.source.Exec(t, `ALTER TABLE t MODIFY price decimal(5,2); UPDATE t SET s = '', price = 1.25`)
	p.wantFailure(Options{}, "the source has changed", "drop that table")
}
