package rejects

import "github.com/pgpour/pgpour/internal/record"

// Discard stands in for a File, for a load that goes on after bad rows and
// leaves them to its caller.
type Discard struct{}

// Render returns nothing.
func (Discard) Render([]*record.Record, int64) []byte { return nil }

// Store does nothing.
func (Discard) Store([]byte, int64) error { return nil }
