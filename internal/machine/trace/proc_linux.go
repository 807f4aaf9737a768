package trace

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Bounds on one recorded command line.
const (
	maxArgs      = 64
	maxArgLength = 512
)

type status struct {
	process, parent, tracer int
	asleep                  bool
}

// readStatus reads the fields of a thread's status that procfs leaves out in part.
func readStatus(tid int) (s status, alive bool) {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	if err != nil {
		return status{}, false
	}
	return parseStatus(string(content))
}

func parseStatus(content string) (s status, alive bool) {
	for line := range strings.Lines(content) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		number, _ := strconv.Atoi(value)
		switch key {
		case "State":
			s.asleep = strings.HasPrefix(value, "S")
			alive = !strings.HasPrefix(value, "Z") && !strings.HasPrefix(value, "X")
		case "Tgid":
			s.process = number
		case "PPid":
			s.parent = number
		case "TracerPid":
			s.tracer = number
		}
	}
	return s, alive
}

// readArgs is empty for a process that was killed while it stood still.
func readArgs(pid int) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if len(content) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

func shorten(args []string) []string {
	short := make([]string, min(len(args), maxArgs))
	for i := range short {
		short[i] = strings.Clone(args[i][:min(len(args[i]), maxArgLength)])
	}
	return short
}

// descriptor is nil if the thread does not have it open.
func descriptor(tid, number int) fs.FileInfo {
	info, _ := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", tid, number))
	return info
}
