package portal

import (
	"strings"
	"testing"
)

func TestDraftsAndReceiptsFollowARenamedDataset(t *testing.T) {
	t.Parallel()
	s := start(t, formTables, formConfig, noWorker)
	amina := s.member("amina", "north")
	amina.openForm("/datasets/visits/form").press("keep", "note", "half typed")
	program := amina.with("Idempotency-Key", "first")
	program.add("/api/v1/datasets/visits/rows", `{"values": {"note": "once"}}`)
	s.stop()

	must(0, s.open(strings.Replace(formConfig, "visits:", "calls:", 1), noWorker))
	wantIn(t, amina.openForm("/datasets/calls").page, "One draft", "half typed")
	program.add("/api/v1/datasets/calls/rows", `{"values": {"note": "once"}}`)
	s.db.WantRows(t, `SELECT note FROM visit`, "once")
}
