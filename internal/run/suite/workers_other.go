//go:build !linux

package suite

import "errors"

// parallelProcesses cannot look outside Linux, where a dead worker shows only at the run's end.
func parallelProcesses(string) ([]int, error) { return nil, errors.ErrUnsupported }
