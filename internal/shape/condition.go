package shape

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A condition is that of --where. A load may read its input several times, and the
// condition may read the clock or the target, so it keeps its first answer for each row.
type condition struct {
	sess    *session.Session
	opts    Options
	table   *catalog.Table // of one column, which the condition computes
	compute *compute
	// ofChildren is true if it reads a field that --explode or --unpivot gives.
	ofChildren bool

	mu         sync.Mutex
	met        map[string]bool  // by field, once there was a row: whether some record had it
	known      map[string]truth // by tuple of arguments; nil if it is volatile, or they hardly repeat
	knownBytes int
	answers    *temp.File             // a truth for each row
	answered   map[xxh3.Uint128]int64 // where each chunk's are
	size       int64
}

// A truth is the condition's answer for one row.
type truth = byte

const (
	isTrue    truth = 't'
	isFalse   truth = 'f'
	isUnknown truth = 'n'
	fails     truth = 'e'
)

// volatileSQL makes a view of a condition, for the server to check that it is one, and
// to resolve its functions. It yields the volatile ones.
const volatileSQL = `
	CREATE VIEW pg_temp.pgpour_where AS SELECT WHERE (%s
	);
	SELECT FROM pg_rewrite, regexp_matches(ev_action::text, ':(?:op)?funcid ([0-9]+)', 'g') AS called
	WHERE ev_class = 'pg_temp.pgpour_where'::regclass AND (SELECT provolatile FROM pg_proc WHERE oid = called[1]::oid) = 'v'`

func newCondition(ctx context.Context, sess *session.Session, opts Options) (_ *condition, err error) {
	c := &condition{sess: sess.Aside(), opts: opts, ofChildren: filtersChildren(opts), answered: map[xxh3.Uint128]int64{}}
	c.opts.Ignore, c.opts.Key = []string{"*"}, nil
	c.table = &catalog.Table{Columns: []*catalog.Column{{Type: catalog.Text}}}
	d := directive{flag: whereFlag, value: opts.Where}
	if c.compute, err = unconfigured(sess, c.table, nil, opts).parseCompute(ctx, opts.Where, "price::numeric > 10"); err != nil {
		return nil, within(d, err)
	}
	err = sess.Peek(ctx, func(tx *session.Tx) error {
		results, err := tx.Results(ctx, "SHOW TimeZone;"+fmt.Sprintf(volatileSQL, c.compute.rewritten(c.compute.standIn)))
		if err != nil {
			return err
		}
		c.table.Server.TimeZone = string(results[0].Rows[0][0])
		if volatile := len(results[2].Rows) > 0; !volatile {
			c.known = map[string]truth{}
		}
		return nil
	})
	if cause := convert.ValueFault(err); cause != nil {
		return nil, report.Usagef("%s: %s", d, cause.Message).Try("write a condition, as in status = 'open' or active::boolean")
	} else if err != nil {
		return nil, err
	}
	if c.answers, err = temp.New(); err != nil {
		return nil, fmt.Errorf("keep the answers to --where: %w", err)
	}
	return c, nil
}

func (c *condition) close() { _ = c.answers.Close() } // a temporary file

// shaper returns one that gives the arguments of the condition for a stream's rows, by its only filler.
func (c *condition) shaper(rows *source.Stream) *Shaper {
	s := unconfigured(c.sess, c.table, rows, c.opts)
	f := &filler{column: c.table.Columns[0], directive: directive{flag: whereFlag, value: c.opts.Where}}
	s.fillers = []*filler{f}
	s.attach(f, c.compute)
	s.applyNamed()
	return s
}

// answer fills in a chunk's truths, and the errors of the rows on which the condition fails.
func (c *condition) answer(ctx context.Context, s *Shaper, ch *chunk) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := xxh3.Hash128Seed(ch.arguments, ch.seed)
	at, again := c.answered[id]
	if again {
		if _, err := c.answers.ReadAt(ch.truths, at); err != nil {
			return fmt.Errorf("read the answers to --where: %w", err)
		}
	}
	if err := c.ask(ctx, s, ch); err != nil || again {
		return err
	}
	if _, err := c.answers.Write(ch.truths); err != nil {
		return fmt.Errorf("keep the answers to --where: %w", err)
	}
	c.answered[id], c.size = c.size, c.size+int64(len(ch.truths))
	return nil
}

// ask answers for the rows of a chunk that have no truth yet, or have no error to go with it.
func (c *condition) ask(ctx context.Context, s *Shaper, ch *chunk) error {
	type wait struct{ row, tuple int32 }
	const mostKnownBytes, entryBytes = 8 << 20, 48
	remembers := c.known != nil && c.knownBytes < mostKnownBytes
	var tuples [][]byte
	var waits []wait
	asked, needed := map[string]int{}, 0
	for row, t := range ch.truths {
		tuple := ch.tuple(row)
		if len(tuple) == 0 || t != 0 && t != fails {
			continue
		}
		needed++
		if ch.truths[row] = c.known[string(tuple)]; ch.truths[row] != 0 {
			continue
		}
		n, repeated := len(tuples), false
		if remembers {
			if n, repeated = asked[string(tuple)]; !repeated {
				n, asked[string(tuple)] = len(tuples), len(tuples)
			}
		}
		if !repeated {
			tuples = append(tuples, tuple)
		}
		waits = append(waits, wait{int32(row), int32(n)})
	}
	if len(tuples) == 0 {
		return nil
	}
	var truths []truth
	var errs map[int]*report.Error
	err := c.sess.Retry(ctx, func() (err error) {
		truths, errs, err = c.evaluate(ctx, s, tuples)
		return err
	})
	if err != nil {
		return err
	}
	for _, w := range waits {
		if ch.truths[w.row] = truths[w.tuple]; truths[w.tuple] == fails {
			ch.errs[int(w.row)] = errs[int(w.tuple)]
		}
	}
	for tuple, n := range asked {
		if truths[n] != fails {
			c.known[tuple], c.knownBytes = truths[n], c.knownBytes+len(tuple)+entryBytes
		}
	}
	if len(c.known) >= mostChunkRows && needed-len(tuples) < needed/16 { // looking costs more than it spares
		c.known = nil
	}
	return nil
}

// evaluate asks for all truths as one text. If that fails, it asks for a row for each.
func (c *condition) evaluate(ctx context.Context, s *Shaper, tuples [][]byte) (truths []truth, errs map[int]*report.Error, err error) {
	var params []session.Param
	for i, texts := range c.compute.arguments(tuples) {
		if !c.compute.needs(i) {
			texts = nil
		}
		params = append(params, convert.TextArray(texts))
	}
	err = c.sess.PeekWith(ctx, session.Prelude{Queued: true}, func(tx *session.Tx) error {
		if err := tx.Script(ctx, s.parser.Rules.SetupSQL()); err != nil {
			return err
		}
		sql := c.compute.sql("string_agg(CASE %s::boolean WHEN true THEN 't' WHEN false THEN 'f' ELSE 'n' END, '')")
		_, err := tx.Binary(ctx, sql, params, func(values [][]byte) { truths = bytes.Clone(values[0]) })
		return err
	})
	if convert.ValueFault(err) == nil && session.TimedOut(err) == "" {
		return truths, nil, err
	}
	results, err := s.evaluate(ctx, s.fillers[0], tuples)
	truths, errs = bytes.Repeat([]byte{isUnknown}, len(results)), map[int]*report.Error{}
	for i, result := range results {
		if result.Err != nil {
			truths[i], errs[i] = fails, result.Err
		} else if result.Value != nil {
			truths[i] = result.Value[0]
		}
	}
	return truths, errs, err
}

// noteFields takes note of which fields a shaper has met.
func (c *condition) noteFields(s *Shaper) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.met == nil {
		c.met = map[string]bool{}
	}
	for _, o := range s.fillers[0].origins {
		c.met[o.field] = c.met[o.field] || o.met
	}
}

func (c *condition) warnings() (warnings report.Warnings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, field := range sortedKeys(c.met) {
		if !c.met[field] {
			warnings.Add(report.Warning{Code: "missing_field", Message: fmt.Sprintf("%s %s: no record has a field %q", whereFlag, c.opts.Where, field)})
		}
	}
	return warnings
}

var stringLiteral = regexp.MustCompile(`'[^']*'`)

// conditionWords returns those of --where that may be fields.
func conditionWords(o Options) []string {
	return identifier.FindAllString(stringLiteral.ReplaceAllString(o.Where, " "), -1)
}
