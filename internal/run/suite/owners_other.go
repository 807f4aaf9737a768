//go:build !linux

package suite

// awaitExit never returns. Outside Linux, "aftermath down" removes what a killed run left.
func awaitExit([]int) { select {} }
