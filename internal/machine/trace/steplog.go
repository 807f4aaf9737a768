package trace

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math"
	"slices"
)

// Bounds on what a busy subject can make the probe remember.
const (
	maxSteps     = 20_000
	maxTemporary = 20_000
)

// stepLog numbers a run's steps, and keeps a bounded choice of them.
type stepLog struct {
	seed maphash.Seed
	// ordinals and fresh hold hashes, since they have an entry for each path.
	ordinals  map[uint64]int
	fresh     map[uint64]bool
	temporary map[string]bool

	kept []numberedStep
	last numberedStep
	// rewrites has the writes to a file after the first.
	rewrites map[uint64]*rewrites
	// maxRank falls as steps are thinned.
	maxRank uint32

	syncs int
	// syncsWrites means that any write may be a sync.
	syncsWrites bool
}

type numberedStep struct {
	Step
	number int
}

// rank steps round by the golden ratio, so that those below any bound are spread
// evenly. Every nth step would be the same call of a loop each time.
func (s numberedStep) rank() uint32 { return uint32(s.number-1) * 0x9e3779b9 }

// rewrites are the latest two writes whose ordinal is a power of two, and the last.
type rewrites struct{ older, newer, last numberedStep }

func newStepLog() *stepLog {
	return &stepLog{
		seed: maphash.MakeSeed(), maxRank: math.MaxUint32,
		ordinals: map[uint64]int{}, fresh: map[uint64]bool{}, temporary: map[string]bool{}, rewrites: map[uint64]*rewrites{},
	}
}

func (l *stepLog) noteSync(syncs, syncsWrites bool) {
	if l.syncsWrites = l.syncsWrites || syncsWrites; syncs {
		l.syncs++
	}
}

func (l *stepLog) add(step Step) {
	l.noteSync(l.syncsWrites && step.Call == "write", false)
	step.Syncs = l.syncs
	key := maphash.Comparable(l.seed, [3]string{step.Stage, step.Call, step.Path})
	l.ordinals[key]++
	step.Ordinal = l.ordinals[key]
	l.last = numberedStep{step, l.last.number + 1}

	if step.Call == "write" && step.Ordinal == 2 && len(l.rewrites) < maxSteps {
		l.rewrites[key] = &rewrites{newer: l.last}
	}
	writes := l.rewrites[key]
	if writes == nil {
		l.keep(l.last)
		return
	}
	writes.last = l.last
	if step.Ordinal&(step.Ordinal-1) == 0 {
		writes.older, writes.newer = writes.newer, l.last
	}
}

func (l *stepLog) keep(step numberedStep) {
	if step.rank() <= l.maxRank {
		l.kept = append(l.kept, step)
	}
	for len(l.kept) >= maxSteps {
		l.maxRank -= l.maxRank / 8
		l.kept = slices.DeleteFunc(l.kept, func(s numberedStep) bool { return s.rank() > l.maxRank })
	}
}

// made notes a new path. One that is made again is no longer temporary.
func (l *stepLog) made(path string) {
	l.fresh[maphash.String(l.seed, path)] = true
	delete(l.temporary, path)
}

func (l *stepLog) gone(path string) {
	if l.fresh[maphash.String(l.seed, path)] && len(l.temporary) < maxTemporary {
		l.temporary[path] = true
	}
}

// finish puts the steps into a record.
func (l *stepLog) finish(record *Record) {
	if l.last.number == 0 {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.rewrites), func(a, b uint64) int {
		return cmp.Compare(l.rewrites[a].last.number, l.rewrites[b].last.number)
	}) {
		writes := l.rewrites[key]
		middle := writes.older
		if writes.older.Ordinal+writes.newer.Ordinal < writes.last.Ordinal {
			middle = writes.newer
		}
		l.keep(middle)
		l.keep(writes.last)
	}
	steps := append(l.kept, l.last)
	slices.SortFunc(steps, func(a, b numberedStep) int { return cmp.Compare(a.number, b.number) })
	for _, step := range slices.Compact(steps) {
		record.Steps = append(record.Steps, step.Step)
	}
	record.StepCount, record.Temporary = l.last.number, slices.Sorted(maps.Keys(l.temporary))
}
