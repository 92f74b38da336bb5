package source

import (
	"context"
	"errors"
)

func expandURL(context.Context, string) ([]Input, error) { return nil, errors.ErrUnsupported }
