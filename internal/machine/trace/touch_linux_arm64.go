package trace

// olderChangingCalls is empty: arm64 has only the calls that take a folder.
var olderChangingCalls map[uint64][]pathArgument
