package portal

import (
	"net/http"
	"strings"
	"testing"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

func TestUploadWorksWhateverTheDatabasesSettingsAndEncoding(t *testing.T) {
	t.Parallel()
	schema := strings.Replace(example.Schema, "7000", "3", 1)
	for name, db := range map[string]*pgtest.DB{
		"unusual, behind PgBouncer": pgtest.WideBouncer(t, pgtest.NewUnusualServer(t).New(t, schema), 5),
		"LATIN1":                    pgtest.NewEncoded(t, "LATIN1", schema),
	} {
		t.Run(name, func(t *testing.T) {
			s := prepareOn(t, db)
			if err := s.open(example.Config); err != nil {
				t.Fatal(err)
			}
			sender := s.user("łucja", "north")
			sent := sender.postFile("/api/v1/datasets/deliveries/uploads", "Łódź.csv", header+row("a", 1)+strings.Replace(row("b", 2), ",2,", ",dużo,", 1))
			id := decode[apiUpload](t, sent, http.StatusAccepted).ID

			checked := sender.await(id, submission.Ready)
			want(t, "names", []string{checked.File, checked.Sender}, []string{"Łódź.csv", "łucja"})
			wantIn(t, s.member("ali", "north").get("/uploads/"+id).body, "Łódź.csv", "dużo")
			want(t, "confirming the good row", sender.act(id, "confirm", "without_rejects", "true"), 202)
			sender.await(id, submission.Done)
			db.WantRows(t, stored, "north|a|1")
		})
	}
}
