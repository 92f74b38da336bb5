package shape

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

func tableT(t testing.TB, sess *session.Session) (table *catalog.Table) {
	t.Helper()
	err := sess.Peek(t.Context(), func(tx *session.Tx) (err error) {
		table, err = catalog.Load(t.Context(), tx, "t")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func newShaper(t testing.TB, sess *session.Session, input string, opts Options) *Shaper {
	t.Helper()
	stream := streamOf(t.Context(), input, source.Options{})
	t.Cleanup(func() { _ = stream.Close() })
	s, err := New(t.Context(), sess, tableT(t, sess), stream, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func completeAll(ctx context.Context, s *Shaper, limit Limit) (batches []*record.Batch, err error) {
	for {
		draft, err := s.Next(ctx, limit)
		if errors.Is(err, io.EOF) {
			return batches, nil
		}
		if err == nil {
			_, err = draft.Complete(ctx)
		}
		if err != nil {
			return batches, err
		}
		batches = append(batches, draft.Batch)
	}
}

func TestDigestsFollowTheRowsAndNotTheBatches(t *testing.T) {
	t.Parallel()
	sess := session.OnPool(pgtest.New(t, "CREATE TABLE t (id int, at timestamptz, v int)").Pool)
	digests := func(input string, limit Limit) (all []uint64) {
		batches, err := completeAll(t.Context(), newShaper(t, sess, input, Options{Const: cols{"at": "now"}}), limit)
		if err != nil {
			t.Fatal(err)
		}
		for _, b := range batches {
			if b.Start != int64(len(all)) {
				t.Errorf("a batch starts at %d after %d rows", b.Start, len(all))
			}
			for _, row := range b.Rows {
				all = append(all, row.Digest)
			}
		}
		return all
	}
	const input = `{"id":1}` + "\n" + `{"id":"x"}` + "\n" + `{"id":3,"v":1}` + "\n" + `{"id":4}` + "\n" + `{"id":5}`
	want := digests(input, Limit{})

	for _, limit := range []Limit{{Rows: 1}, {Rows: 2}, {Bytes: 100}} {
		if got := digests(input, limit); !slices.Equal(got, want) {
			t.Errorf("with %+v the digests are %x, want %x", limit, got, want)
		}
	}
	got := digests(strings.Replace(input, `{"id":4}`, `{"id":4,"v":null}`, 1), Limit{})
	if !slices.Equal(got[:3], want[:3]) || got[3] == want[3] || got[4] == want[4] {
		t.Errorf("NULL for absent in row 4 gives %x, from %x", got, want)
	}
}

func TestRowsBeforeAFatalErrorComeFirst(t *testing.T) {
	t.Parallel()
	sess := session.OnPool(pgtest.New(t, "CREATE TABLE t (id int, email text)").Pool)
	for input, want := range map[string]struct {
		batches int
		kind    report.Kind
	}{"id,emial\n1,a": {0, report.Usage}, "id\n1\fid,emial\n2,a": {1, report.Failure}} {
		batches, err := completeAll(t.Context(), newShaper(t, sess, input, Options{}), Limit{})
		if fault, ok := errors.AsType[*report.Error](err); !ok || fault.Kind != want.kind || len(batches) != want.batches {
			t.Errorf("%q gave %d batches and %v, want %+v", input, len(batches), err, want)
		}
	}
}

func TestTypeWithNoBinaryFormTravelsAsTheServersText(t *testing.T) {
	t.Parallel()
	sess := session.OnPool(pgtest.New(t, "CREATE EXTENSION seg; CREATE TABLE t (v seg)").Pool)

	batches, err := completeAll(t.Context(), newShaper(t, sess, "v\n1..2\nx", Options{}), Limit{})
	if err != nil {
		t.Fatal(err)
	}
	if b := batches[0]; string(b.Tuple(0).Field(0).Value()) != "1 .. 2" || b.Bad[1] == nil {
		t.Errorf("got %q and bad rows %v", b.Data, b.Bad)
	}
}

const tags = "CREATE TABLE tag (id serial PRIMARY KEY, code text); CREATE TABLE t (tag_id int REFERENCES tag, i interval)"

func tagRows(rows, codes int) string {
	var b strings.Builder
	b.WriteString("tag\n")
	for i := range rows {
		fmt.Fprintf(&b, "c%d\n", i%codes)
	}
	return b.String()
}

func TestKnownCodesAndCommonValuesMakeNoRoundTrip(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.New(t, tags+"; INSERT INTO tag (code) SELECT 'c' || generate_series(0, 9)"))
	s := newShaper(t, session.OnPool(proxy.DB.Pool), tagRows(1000, 10), Options{Lookup: cols{"tag_id": "tag.code"}})
	before := proxy.RoundTrips()

	if batches, err := completeAll(t.Context(), s, Limit{Rows: 10}); err != nil || len(batches) != 100 {
		t.Fatalf("%d batches, %v", len(batches), err)
	}
	if trips := proxy.RoundTrips() - before; trips > 5 {
		t.Errorf("100 batches of the same codes took %d round trips", trips)
	}
}

func TestCompleteCanBeRepeatedAfterALostConnection(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.New(t, tags))
	draft, err := newShaper(t, session.OnPool(proxy.DB.Pool), "i\nlong\n1 day", Options{}).Next(t.Context(), Limit{})
	if err != nil {
		t.Fatal(err)
	}
	proxy.CutAfterBytes(100)
	if _, err := draft.Complete(t.Context()); err == nil {
		t.Fatal("Complete did not notice the cut")
	}
	for range 2 {
		b, err := draft.Complete(t.Context())
		if err != nil || len(b.Bad) != 1 || len(b.Tuple(0)) != 0 || len(b.Tuple(1).Field(0).Value()) != 16 {
			t.Fatalf("Complete = %+v, %v", b, err)
		}
	}
}

func TestDryRunLeavesSequencesAndSettingsAlone(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, tags)
	opts := Options{Lookup: cols{"tag_id": "tag.code"}, Const: cols{"i": "1 day"}, CreateParents: true, DryRun: true, Timezone: "Asia/Tokyo"}
	err := session.OnPool(db.Pool).Peek(t.Context(), func(tx *session.Tx) error {
		if bad, err := insertAll(t.Context(), tx, newShaper(t, tx.Session(), tagRows(6, 3), opts), 2); err != nil || len(bad) > 0 {
			t.Errorf("bad rows %v, error %v", bad, err)
		}
		var zone string
		err := tx.QueryRow(t.Context(), "SHOW TimeZone").Scan(&zone)
		if zone == opts.Timezone {
			t.Error("--timezone leaked into the enclosing transaction")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, "SELECT nextval('tag_id_seq')", "1")
}

func TestMissingRightOnAParentNamesTheGrant(t *testing.T) {
	t.Parallel()
	sess := session.OnPool(pgtest.New(t, tags).Role(t, "GRANT ALL ON t TO {role}").Pool)

	_, err := New(t.Context(), sess, tableT(t, sess), nil, Options{Lookup: cols{"tag_id": "tag.code"}})

	if err == nil || !strings.Contains(err.Error(), `GRANT SELECT ON "public"."tag"`) {
		t.Errorf("New error = %v", err)
	}
}

// FuzzNames checks that every field gets a column of its own, and finds it again.
func FuzzNames(f *testing.F) {
	f.Add("phone,phone,Phone 2,,fee$,fee#,userIDs,HTTPCode,Coopérative,xmin,имя,%,%,#,#,%_2,2")
	f.Fuzz(func(t *testing.T, header string) {
		h := &record.Header{Fields: strings.Split(strings.ToValidUTF8(header, ""), ","), Tabular: true}
		s, _ := newSurvey(Options{}, nil)
		if fault := s.bind(newFieldSet(h, Options{})); fault != nil {
			t.Fatal(fault)
		}
		for _, c := range s.candidates {
			c.unnamed = false // keep them, though they have no values
		}
		table := &catalog.Table{}
		for _, c := range s.newColumns() {
			if table.Columns = append(table.Columns, &catalog.Column{Name: c.name}); c.name == "" || len(c.name) > catalog.LongestName {
				t.Fatalf("column name %q", c.name)
			}
		}
		matches, fault := newFieldSet(h, Options{}).matches(table, indexNames(columnNames(table)), func(int) bool { return false })
		if fault != nil || len(matches) != len(h.Fields) {
			t.Fatalf("columns %q: %v", columnNames(table), fault)
		}
		for c, m := range matches {
			if m.field != c {
				t.Fatalf("column %q is filled by field %d", table.Columns[c].Name, m.field)
			}
		}
	})
}

// orderItemAdder returns a function that adds the same row to a draft, again and again.
func orderItemAdder(b testing.TB) func() {
	b.Helper()
	sess := session.OnPool(pgtest.New(b, "CREATE TABLE t (a int, b int, c int, d smallint, e numeric(10,2), f numeric(10,2))").Pool)
	s := newShaper(b, sess, "a,b,c,d,e,f\n1234567,345678,1073,2,399.98,199.99", Options{})
	rec, err := s.nextRow(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	d, ctx := &Draft{Batch: record.NewBatch()}, b.Context()
	d.setLayout(s.layout)
	return func() {
		if d.full(Limit{Bytes: 1 << 20}) {
			d.Data, d.Rows = d.Data[:0], d.Rows[:0]
		}
		if err := s.add(ctx, d, rec); err != nil {
			b.Fatal(err)
		}
	}
}

func TestARowTakesNoAllocation(t *testing.T) {
	if allocations := testing.AllocsPerRun(1000, orderItemAdder(t)); allocations > 0 {
		t.Errorf("a row allocates %v times", allocations)
	}
}

func BenchmarkOrderItemRow(b *testing.B) {
	add := orderItemAdder(b)
	for b.Loop() {
		add()
	}
}

func TestReadingsSayHowEachColumnWasRead(t *testing.T) {
	t.Parallel()
	sess := session.OnPool(pgtest.New(t, "CREATE TABLE t (id int, area numeric, weight int, day date)").Pool)
	s := newShaper(t, sess, "id;area;weight;day\n1;1,250;3,000;03/11/2025\n2;2,5;7;14/11/2025\n3;1;8;15/11/2025", Options{ColumnDecimal: cols{"weight": "."}})

	if _, err := completeAll(t.Context(), s, Limit{}); err != nil {
		t.Fatal(err)
	}

	want := report.Readings{
		{Column: "area", Code: report.AmbiguousDecimal, Value: ",", Proofs: 1, Example: "1,250"},
		{Column: "weight", Code: report.AmbiguousDecimal, Value: ".", Given: true},
		{Column: "day", Code: report.AmbiguousDate, Value: "dmy", Proofs: 2, Example: "03/11/2025"},
	}
	if got := s.Readings(); !slices.Equal(got, want) {
		t.Errorf("readings = %+v, want %+v", got, want)
	}
}
