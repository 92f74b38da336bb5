package bench

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
)

// stage sends each batch by COPY to a staging table, and merges it from there.
func (s *sender) stage(ctx context.Context, unlogged bool) error {
	definition := phrase.List(s.columns, func(c *catalog.Column) string { return field(c) + " " + c.Wire().Bare }) +
		phrase.When(s.sparse(), ", has bytea") + phrase.When(s.folds, ", n bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000)")
	if err := s.exec(ctx, fmt.Sprintf("CREATE %s TABLE %s (%s)", phrase.When(unlogged, "UNLOGGED"), s.staging, definition)); err != nil {
		return err
	}
	apply := s.statement(s.incoming(s.staging, s.folds))
	if !s.upserts() && len(s.key) > 0 && s.feed.batchRows >= s.feed.count && s.feed.cuts == nil { // the planner has a join to choose
		apply = fmt.Sprintf("ANALYZE %s (%s); %s", s.staging, phrase.List(s.key, field), apply)
	}
	for s.feed.nextBatch() {
		if err := s.copyBatch(ctx, "BEGIN; COPY "+s.staging+" ("+s.fields()+")"); err != nil {
			return err
		}
		if err := s.exec(ctx, fmt.Sprintf("%s; TRUNCATE %s; COMMIT", apply, s.staging)); err != nil {
			return err
		}
	}
	return s.feed.err
}

// copyStraight sends each batch by COPY to the table itself.
func (s *sender) copyStraight(ctx context.Context) error {
	for s.feed.nextBatch() {
		if err := s.copyBatch(ctx, "COPY "+s.table.SQL()+" ("+phrase.List(s.columns, (*catalog.Column).SQL)+")"); err != nil {
			return err
		}
	}
	return s.feed.err
}

// copyBatch runs sql, which ends with the start of a COPY, on the batch's rows.
func (s *sender) copyBatch(ctx context.Context, sql string) error {
	data := io.MultiReader(strings.NewReader(s.feed.header), s.feed, strings.NewReader(s.feed.trailer))
	_, err := s.conn.CopyFrom(ctx, data, fmt.Sprintf("%s FROM STDIN (FORMAT %s)", sql, s.feed.name))
	return err
}
