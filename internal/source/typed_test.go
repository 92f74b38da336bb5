package source

import (
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"net/netip"
	"testing"
	"time"
)

func items[T any](failure error, values ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, v := range values {
			if !yield(v, nil) {
				return
			}
		}
		if failure != nil {
			yield(*new(T), failure)
		}
	}
}

func TestStructFieldsBecomeValues(t *testing.T) {
	type base struct {
		ID   int64 `db:"id" json:"other"`
		Name string
	}
	type item struct {
		base
		Name   string
		Skip   func()    `db:"-"`
		Score  *float32  `json:"score"`
		Note   string    `json:"note,omitempty"`
		At     time.Time `db:"at,omitzero"`
		Key    [16]byte  `db:",omitzero"`
		Data   []byte
		Addr   *netip.Addr
		Maybe  sql.NullInt64
		Tags   []string
		Raw    json.RawMessage
		Any    any
		Length time.Duration
	}
	full := &item{
		base: base{1, "hidden"}, Name: "a", Score: new(float32(1.1)), Note: "n", At: time.Date(2024, 1, 31, 8, 0, 0, 1500, time.FixedZone("", 3600)),
		Key: [16]byte{15: 1}, Data: []byte("b"), Addr: new(netip.MustParseAddr("::1")), Maybe: sql.NullInt64{Int64: 7, Valid: true},
		Tags: []string{"x"}, Raw: json.RawMessage(`{"a":1}`), Any: math.Inf(-1), Length: 90 * time.Minute,
	}
	wantLines(t, take(stream(t, Options{}, FromStructs(items(errors.New("boom"), full, &item{}, nil, &item{Name: "\xff"}))), -1),
		"# id|Name|score|note|at|Key|Data|Addr|Maybe|Tags|Raw|Any|Length",
		`1: 1|a|1.1|n|2024-01-31 08:00:00.000002+01:00|00000000-0000-0000-0000-000000000001|b|::1|7|["x"]|{"a":1}|-Infinity|01:30:00`,
		"2: 0||∅|-|-|-|∅|∅|∅|∅|∅|∅|00:00:00", "3! the item is a nil pointer", "4! …not valid UTF-8", "error …:5: boom")
	wantLines(t, take(stream(t, Options{}, FromStructs(items(nil, 1))), -1), "error …not a struct…")
	wantLines(t, take(stream(t, Options{}, FromStructs(items(nil, struct{ C chan int }{}))), -1), "error cannot load field C…")
}

func TestParquetLogicalTypesAreHonoured(t *testing.T) {
	type point struct {
		X *int32 `parquet:"x"`
	}
	type row struct {
		Day    int32            `parquet:"day,date"`
		Millis int64            `parquet:"ms,timestamp(millisecond)"`
		Nanos  int64            `parquet:"ns,timestamp(nanosecond:local)"`
		Clock  int64            `parquet:"clock,time(microsecond)"`
		Small  int64            `parquet:"small,decimal(3:18)"`
		Large  [12]byte         `parquet:"large,decimal(2:28)"`
		Big    uint64           `parquet:"big"`
		ID     [16]byte         `parquet:"id,uuid"`
		Doc    string           `parquet:"doc,json"`
		None   *string          `parquet:"none"`
		Points []point          `parquet:"points,list"`
		Counts map[int32]string `parquet:"counts"`
	}
	content := parquetOf([]row{{
		19753, -1, 1706659200123456000, 3600e6, -5, [12]byte{0: 0xff}, math.MaxUint64, [16]byte{0: 0xab}, `{"a":1}`, nil, []point{{new(int32(1))}, {}}, map[int32]string{1: "a"},
	}})
	wantLines(t, take(stream(t, Options{}, piped("f", content)), -1), "# day|…", "1: 2024-01-31|1969-12-31 23:59:59.999+00:00|2024-01-31 00:00:00.123456|01:00:00|-0.005|"+
		`-3094850098213450687247810.56|18446744073709551615|ab000000-0000-0000-0000-000000000000|{"a":1}|∅|[{"x":1},{"x":null}]|{"1":"a"}`)
}
