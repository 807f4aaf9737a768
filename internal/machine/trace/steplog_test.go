package trace

import (
	"fmt"
	"testing"
)

func TestOfManyWritesThreeAreKept(t *testing.T) {
	for writes := 1; writes < 300; writes++ {
		log, record := newStepLog(), Record{}
		for range writes {
			log.add(Step{Call: "write", Path: "/a"})
		}
		log.add(Step{Call: "remove", Path: "/a"})
		log.finish(&record)
		kept := record.Steps[:len(record.Steps)-1]
		if len(kept) != min(writes, 3) || kept[0].Ordinal != 1 || kept[len(kept)-1].Ordinal != writes || record.StepCount != writes+1 {
			t.Fatalf("of %d: %+v", writes, record)
		}
		if middle := kept[len(kept)/2].Ordinal; writes > 2 && (3*middle < writes || 3*middle > 2*writes) {
			t.Fatalf("the middle of %d is %d", writes, middle)
		}
	}
}

func TestVeryManyStepsAreThinnedEvenly(t *testing.T) {
	const files = 50_000
	log, record := newStepLog(), Record{}
	for i := range files {
		log.add(Step{Call: "create", Path: fmt.Sprint(i), Program: fmt.Sprint(i * 10 / files)})
		log.add(Step{Call: "write", Path: fmt.Sprint(i), Program: fmt.Sprint(i * 10 / files)})
	}
	log.finish(&record)
	last := record.Steps[len(record.Steps)-1]
	if len(record.Steps) > maxSteps || record.StepCount != 2*files || last.Call != "write" || last.Path != fmt.Sprint(files-1) {
		t.Errorf("%d of %d, the last %+v", len(record.Steps), record.StepCount, last)
	}
	shares := map[string]int{}
	for _, step := range record.Steps {
		shares[step.Call+step.Program]++
	}
	for tenth := range 10 {
		if min(shares[fmt.Sprint("create", tenth)], shares[fmt.Sprint("write", tenth)]) < maxSteps/25 {
			t.Fatalf("uneven: %v", shares)
		}
	}
}
