//go:build !linux

package residue

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

var errNotLinux = fmt.Errorf("snapshots need Linux, and this is %s: %w", runtime.GOOS, errors.ErrUnsupported)

func take(context.Context, Options) (*Snapshot, error) { return nil, errNotLinux }

func watchDescendants(T) (func([]Rule) ([]Item, error), error) { return nil, errNotLinux }
