package schema

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

var errPublished = errors.New("the schema is published")

// CheckUnpublished refuses a change that was not Asked for, if logical replication
// carries the schema's tables or would carry new ones.
func (s Schema) CheckUnpublished(ctx context.Context, tx *session.Tx) error {
	if s.Asked {
		return nil
	}
	var publication *string
	err := tx.QueryRow(ctx, `
		SELECT min(pubname::text) FROM pg_publication AS p
		WHERE puballtables
		   OR pubname IN (SELECT pubname FROM pg_publication_tables WHERE schemaname = $1::name)
		   OR oid IN ( -- FOR TABLES IN SCHEMA, whose catalog is new in PostgreSQL 15
			SELECT publication.refobjid FROM pg_depend AS publication JOIN pg_depend AS schema USING (classid, objid)
			WHERE classid = to_regclass('pg_catalog.pg_publication_namespace') AND publication.refclassid = 'pg_publication'::regclass
			  AND schema.refclassid = 'pg_namespace'::regclass AND schema.refobjid = to_regnamespace($1::text))`, s.Name).Scan(&publication)
	if err != nil || publication == nil {
		return err
	}
	return &report.Error{
		Message: fmt.Sprintf("schema %s was not created or upgraded, since that would halt the subscribers of publication %s", s.Name, *publication),
		Hint:    "run pgpour init on each subscriber, and then here",
		Err:     errPublished,
	}
}
