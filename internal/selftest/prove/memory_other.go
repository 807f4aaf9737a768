//go:build !linux

package prove

import "errors"

func usedMemory() (float64, error) {
	return 0, errors.New("a cluster's memory is measured on Linux only")
}
