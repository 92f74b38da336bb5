package submission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// Remembered is what an organisation has answered about the columns of a file.
//
// It only ever stands in for a question, and only in a file with the very same headings.
// For any other file it is a suggestion, which the sender must accept.
type Remembered struct {
	Headings string            // a digest of all the file's
	Columns  map[string]string // as in Answers
	By       string
	At       time.Time
	// Delivered is true once a file was saved that way.
	Delivered bool
}

// A memory is what an attempt knows of earlier answers, latest first.
type memory []Remembered

const (
	maxRemembered = 20 // sets of headings, for an organisation and a dataset

	rememberedSQL = `
		SELECT headings, answers, answered_by, answered_at, delivered FROM pgpour_portal.remembered
		WHERE org = $1::text AND dataset = $2::text AND upload <> $3::text ORDER BY answered_at DESC`
)

// Remembered returns an organisation's answers for a dataset, latest first.
func (st *Store) Remembered(ctx context.Context, org, dataset string) ([]Remembered, error) {
	rows, _ := st.pool.Query(ctx, rememberedSQL, org, dataset, "") // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Remembered])
}

const forgetSQL = `DELETE FROM pgpour_portal.remembered WHERE org = $1 AND dataset = $2 AND headings = $3`

// Forget drops the answers about a set of headings. Files that were read by them stay as they were previewed.
func (st *Store) Forget(ctx context.Context, org, dataset, headings string) error {
	_, err := st.pool.Exec(ctx, forgetSQL, org, dataset, headings)
	return err
}

// CanForget reports whether the submission was read by remembered answers, and may be read again without.
func (s *Submission) CanForget() bool { return s.Result.Recalled != nil && s.CanAnswer() }

// AskAgain forgets the answers that a submission was read by, and has it checked without. Repeating it changes nothing.
func (st *Store) AskAgain(ctx context.Context, s *Submission, by string) error {
	return st.act(ctx, s, Event{Deed: WasAnswered, By: by}, func(tx pgx.Tx, s *Submission) (bool, error) {
		if !s.CanForget() {
			return false, nil
		}
		s.State, s.Answers.Afresh = Queued, true
		s.unconfirm()
		_, err := tx.Exec(ctx, forgetSQL, s.Org, s.Dataset, s.Result.Recalled.Headings)
		return true, err
	})
}

// recall returns the memory of a submission. Once it has been read by some answers it keeps
// them, so that what was previewed does not change with what colleagues answer or forget.
func recall(ctx context.Context, tx *session.Tx, s *Submission) (memory, error) {
	if s.Answers.Afresh {
		return nil, nil
	}
	all, err := pgx.CollectRows(tx.Query(ctx, rememberedSQL, s.Org, s.Dataset, s.ID), pgx.RowToStructByPos[Remembered])
	if s.Result.Recalled != nil {
		all = slices.Insert(all, 0, *s.Result.Recalled)
	}
	return all, err
}

// digestOf names a set of headings, in any order.
func digestOf(headings []string) string {
	return fmt.Sprintf("%x", xxh3.HashString128(strings.Join(slices.Sorted(slices.Values(headings)), "\x00")).Bytes())
}

// positional reports whether only its place tells a column from others: it has no heading, or one that is there twice.
func (b *binding) positional(at int) bool {
	plain := func(heading string) string { return distinct([]string{heading})[0] }
	own := plain(b.original.Fields[at])
	return Column{Heading: own}.letter() != "" || slices.ContainsFunc(slices.Delete(slices.Clone(b.original.Fields), at, at+1), func(other string) bool { return plain(other) == own })
}

// recalled returns a binding in which remembered answers settle b's question, or nil if there are none that do.
func (r *reader) recalled(h *record.Header, b *binding) *binding {
	in := r.input
	if len(in.memory) == 0 || len(b.unmatched) == 0 || len(b.headings) > maxColumns || !b.original.Tabular || len(in.dataset.Fields.Where(b.lacks)) == 0 {
		return nil
	}
	digest := digestOf(b.headings)
	i := slices.IndexFunc(in.memory, func(m Remembered) bool { return m.Headings == digest })
	unseen := in.sub.ConfirmedBy != "" && in.sub.Result.Recalled == nil // it is to be saved with no preview
	if i < 0 || unseen && !in.memory[i].Delivered || slices.ContainsFunc(b.unmatched, b.positional) {
		return nil
	}
	used := in.memory[i]
	used.Columns = map[string]string{}
	for _, at := range b.unmatched {
		heading := b.headings[at]
		field, known := in.memory[i].Columns[heading]
		if _, answered := in.sub.Answers.Columns[heading]; known && !answered && (field == "" || in.dataset.Field(field) != nil) {
			used.Columns[heading] = field
		}
	}
	settled := r.match(h, merged(used.Columns, in.sub.Answers.Columns))
	if len(settled.unmatched) > 0 || r.refusal(settled) != nil {
		return nil
	}
	settled.recalled = &used
	return settled
}

// suggest proposes a field for each column of a question that claims none: what it was answered
// to hold before, or in a file with no headings the template's, if it has as many columns.
func (in *input) suggest(q *Setting, b *binding) {
	template := in.dataset.Fields
	if len(template) != len(b.headings) {
		template = template.Where(func(f *dataset.Field) bool { return f != b.filled })
	}
	digest := digestOf(b.headings)
	for i := range q.Columns {
		c := &q.Columns[i]
		if c.Field != "" {
			continue
		}
		if len(in.layout.Header) == 0 && len(template) == len(q.Columns) && len(template) == len(b.headings) {
			c.Suggested = template[i].Name
		}
		for _, m := range slices.Backward(in.memory) {
			if field, known := m.Columns[c.Heading]; known && (m.Headings == digest || c.letter() == "") {
				c.Suggested = field
			}
		}
		if !slices.Contains(q.Fields, c.Suggested) || slices.ContainsFunc(q.Columns[:i], func(other Column) bool { return other.Suggested == c.Suggested }) {
			c.Suggested = ""
		}
	}
}

// remember keeps the answers about a file's columns, if some of its rows were good that way. Those
// that only repeat what the dataset knows are left out.
func (in *input) remember(ctx context.Context, tx *session.Tx, r *Result) error {
	s, b := in.sub, in.binding
	if b != nil {
		r.Recalled = b.recalled
	}
	if len(s.Answers.Columns) > 0 || len(s.Events) > 0 { // its own earlier answers may have been taken back
		if _, err := tx.Exec(ctx, `DELETE FROM pgpour_portal.remembered WHERE org = $1::text AND upload = $2::text`, s.Org, s.ID); err != nil {
			return err
		}
	}
	if b == nil || !r.Complete || r.Counts.Rejected == r.Counts.Read || !b.original.Tabular || len(b.headings) > maxColumns {
		return nil
	}
	answers, matcher := map[string]string{}, in.dataset.Matcher()
	for heading, field := range s.Answers.Columns {
		name, _ := cutNotation(heading)
		if f := matcher.Match(name); slices.Contains(b.headings, heading) && !isUnused(heading) && (f == nil || f.Name != field) {
			answers[heading] = field
		}
	}
	digest, delivered := digestOf(b.headings), s.stateAfter(*r) == Done
	if b.recalled != nil && len(answers) == 0 {
		_, err := tx.Exec(ctx, `
			UPDATE pgpour_portal.remembered SET delivered = true
			WHERE org = $1::text AND dataset = $2::text AND headings = $3::text AND answered_at = $4::timestamptz AND $5::bool`,
			s.Org, s.Dataset, digest, b.recalled.At, delivered)
		return err
	} else if b.recalled != nil {
		maps.Copy(answers, b.recalled.Columns)
	}
	if len(answers) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		WITH oldest AS (
			DELETE FROM pgpour_portal.remembered WHERE org = $1::text AND dataset = $2::text AND headings IN (
				SELECT headings FROM pgpour_portal.remembered WHERE org = $1::text AND dataset = $2::text AND headings <> $3::text
				ORDER BY answered_at DESC OFFSET $8::int - 1))
		INSERT INTO pgpour_portal.remembered VALUES ($1::text, $2::text, $3::text, $4::text::jsonb, $5::text, clock_timestamp(), $6::bool, $7::text)
		ON CONFLICT (org, dataset, headings) DO UPDATE SET (answers, answered_by, answered_at, delivered, upload) =
			(excluded.answers, excluded.answered_by, excluded.answered_at, excluded.delivered, excluded.upload)`,
		s.Org, s.Dataset, digest, queue.JSON(answers), s.lastToAnswer(), delivered, s.ID, maxRemembered)
	return err
}

func (s *Submission) lastToAnswer() (by string) {
	for _, e := range s.Events {
		if e.Deed == WasAnswered {
			by = e.By
		}
	}
	return cmp.Or(by, s.Sender)
}

// Prompts puts the answers into words.
func (m Remembered) Prompts(d *dataset.Dataset, l locale.Language) []Prompt {
	s := Setting{Topic: columnsTopic}
	for _, heading := range slices.Sorted(maps.Keys(m.Columns)) {
		field := m.Columns[heading]
		s.Columns = append(s.Columns, Column{Heading: heading, Field: field})
		if field != "" {
			s.Fields = append(s.Fields, field)
		}
	}
	return s.Prompts(d, l)
}
