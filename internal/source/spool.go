package source

import (
	"cmp"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// A spooled reader is one that cannot reopen, made to be read again. It saves
// its records for as long as keep says that a mark may lead back to them.
type spooled struct {
	saved spool.File
	live  record.Reader
	keep  func() bool
	err   error // what ended live

	replaying bool
}

func (s *spooled) seek(to spool.Offset) {
	s.saved.Seek(to)
	s.replaying = true
}

func (s *spooled) Next() (*record.Record, error) {
	if s.replaying {
		if rec, err := s.saved.Next(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			return rec, err
		}
		s.replaying = false
	}
	keep := s.keep()
	if !keep && s.saved.Offset() != (spool.Offset{}) {
		s.err = cmp.Or(s.saved.Close(), s.err)
	}
	if s.err != nil {
		return nil, s.err
	}
	rec, err := s.live.Next()
	if err == nil && keep {
		err = s.saved.Add(rec)
	}
	if err != nil {
		s.err = err
		return nil, err
	}
	return rec, nil
}

func (s *spooled) Close() error { return errors.Join(s.live.Close(), s.saved.Close()) }
