package driver

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
)

// Specs mostly wait, so more run at once than there are cores.
const (
	procsPerCore = 4
	maxProcs     = 16
	focusedProcs = 4
)

func procs(request Request) int {
	switch {
	case request.Procs > 0:
		return request.Procs
	case len(request.Focus) > 0:
		return focusedProcs
	default:
		return min(procsPerCore*runtime.GOMAXPROCS(0), maxProcs)
	}
}

func checkPatterns(request Request) error {
	for _, pattern := range slices.Concat(request.Focus, request.Skip) {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("focus and skip take regular expressions: %w", err)
		}
	}
	return nil
}
