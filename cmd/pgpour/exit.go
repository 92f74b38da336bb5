package main

import (
	"context"
	"errors"

	"github.com/pgpour/pgpour/internal/report"
)

// errRejected ends a run that is done, but set rows aside.
var errRejected = errors.New("done, with rejected rows")

func exitCode(err error) int {
	e, _ := errors.AsType[*report.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errRejected):
		return 3
	case errors.Is(err, context.Canceled):
		return 130
	case e != nil && e.Kind == report.Usage:
		return 2
	}
	return 1
}
