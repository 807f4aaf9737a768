package leak

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// crashSignals are those that a program's own fault raises, by their numbers on
// Linux. A script that ends with "kill 0" dies of SIGTERM, which is no crash.
var crashSignals = map[int]remote.Signal{4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV", 31: "SIGSYS"}

var (
	// One anchor for all: with one in each branch, Go searches the whole of every line, 200 times more slowly.
	panicLine = regexp.MustCompile(`^((panic|fatal error): |thread '.*' (\(\d+\) )?panicked at )`)
	// programFrame is a line of a stack trace of etcd or kube-apiserver.
	programFrame = regexp.MustCompile(`^(k8s\.io/(kubernetes|apiserver)|go\.etcd\.io)/`)
)

// crashOf says how a launcher crashed, or nothing if it did not. A panic may be
// that of a program which shares its output, unless it exits as Go does after one.
func crashOf(exit remote.Exit, panics []string, programPanicked bool) string {
	for number, signal := range crashSignals {
		if exit.Signal == signal {
			return "crashed with " + string(signal)
		}
		if exit.Code == 128+number {
			return fmt.Sprintf("crashed: exit code %d is how a shell reports %s", exit.Code, signal)
		}
	}
	if len(panics) == 0 {
		return ""
	}
	// Scripts say "fatal error" too, when they give up in good order.
	if last := panics[len(panics)-1]; exit.Code == 2 || exit.Code > 0 && !programPanicked && !strings.HasPrefix(last, "fatal") {
		return "crashed: " + last
	}
	return ""
}

func outcome(format string, args ...any) residue.Item {
	return residue.Item{Kind: residue.Outcome, Description: "the launcher " + fmt.Sprintf(format, args...)}
}

// telltales recognise a program that was copied under another name.
var telltales = map[string][]string{
	etcd:      {"--listen-client-urls", "--data-dir"},
	apiServer: {"--etcd-servers"},
}

func isProgram(p residue.ProcessInfo, name string) bool {
	return path.Base(p.Exe) == name || p.Name == name || slices.ContainsFunc(p.Args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(telltales[name], flag)
	})
}

// runsAll reports whether each of the programs is among the processes.
func runsAll(s *residue.Snapshot, programs ...string) bool {
	return !slices.ContainsFunc(programs, func(name string) bool {
		return !slices.ContainsFunc(s.Processes, func(p residue.ProcessInfo) bool { return isProgram(p, name) })
	})
}

// serves reports whether all of the launcher's programs run, and the last one listens.
func serves(s *residue.Snapshot, l Subject) bool {
	return runsAll(s, l.started()...) && slices.ContainsFunc(s.Processes, func(p residue.ProcessInfo) bool {
		return isProgram(p, l.lastProgram()) && slices.ContainsFunc(s.Sockets, func(socket residue.SocketInfo) bool {
			return socket.PID == p.PID && socket.Protocol == "tcp"
		})
	})
}

// merge adds the items that are not there yet.
func merge(items, more []residue.Item) []residue.Item {
	known := sets.New[string]()
	for _, item := range items {
		known.Insert(item.Key())
	}
	return append(items, slices.DeleteFunc(more, func(item residue.Item) bool { return known.Has(item.Key()) })...)
}
