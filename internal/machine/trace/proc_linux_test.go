package trace

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestStatusOfThisProcess(t *testing.T) {
	if got, alive := readStatus(os.Getpid()); !alive || got.process != os.Getpid() || got.parent != os.Getppid() {
		t.Errorf("got %+v, alive %v", got, alive)
	}
}

// A process chooses its own name. The kernel escapes only the line ends in it.
func FuzzStatus(f *testing.F) {
	f.Add("State:\tZ")
	f.Fuzz(func(t *testing.T, name string) {
		parseStatus(name)
		content := fmt.Sprintf("Name:\t%s\nState:\tS (sleeping)\nTgid:\t7\nPPid:\t3\nTracerPid:\t5\n", strings.ReplaceAll(name, "\n", `\n`))
		if got, alive := parseStatus(content); !alive || got != (status{process: 7, parent: 3, tracer: 5, asleep: true}) {
			t.Errorf("got %+v, alive %v", got, alive)
		}
	})
}
