package migrate

import (
	"context"
	"fmt"
	"strconv"
)

// sourceClock returns a MySQL source's time, in seconds since 1970.
func (m *migration) sourceClock(ctx context.Context) (int64, error) {
	if !m.snapshot.IsMySQL() {
		return 0, nil
	}
	now, err := m.snapshot.Texts(ctx, m.snapshot.Name, "SELECT unix_timestamp()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(now[0][0], 10, 64)
}

// setClock gives NOW() the same value each time that the stream is read. Where
// the server forbids that, a rerun finds such a stream changed.
func (m *migration) setClock(ctx context.Context, s *stream) {
	if m.snapshot.IsMySQL() {
		_ = m.snapshot.Set(ctx, fmt.Sprint("timestamp = ", s.clock))
	}
}
