package leak

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// crashSignals are those that a program's own fault raises, by their numbers on
// Linux. A script that ends with "kill 0" dies of SIGTERM, which is no crash.
var crashSignals = map[int]remote.Signal{4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV", 31: "SIGSYS"}

var goPanic = regexp.MustCompile(`^(panic|fatal error): `)

// crashOf says how a launcher crashed, or nothing if it did not. A panic line
// alone proves nothing: its children may share its output.
func crashOf(exit remote.Exit, panics []remote.Line) string {
	for number, signal := range crashSignals {
		if exit.Signal == signal {
			return "crashed with " + string(signal)
		}
		if exit.Code == 128+number {
			return fmt.Sprintf("crashed: exit code %d is how a shell reports %s", exit.Code, signal)
		}
	}
	if exit.Code == 2 && len(panics) > 0 {
		return "crashed: " + panics[len(panics)-1].Text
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

// runsBoth reports whether etcd and kube-apiserver are among the processes.
func runsBoth(s *residue.Snapshot) bool {
	runs := func(name string) bool {
		return slices.ContainsFunc(s.Processes, func(p residue.ProcessInfo) bool { return isProgram(p, name) })
	}
	return runs(etcd) && runs(apiServer)
}

// serves reports whether both run, and the API server listens.
func serves(s *residue.Snapshot) bool {
	return runsBoth(s) && slices.ContainsFunc(s.Processes, func(p residue.ProcessInfo) bool {
		return isProgram(p, apiServer) && slices.ContainsFunc(s.Sockets, func(socket residue.SocketInfo) bool {
			return socket.PID == p.PID && socket.Protocol == "tcp"
		})
	})
}

// assess lists what a difference holds against a launcher, with what the rules
// tolerate still in it for the report. It is settled if waiting could change
// nothing: all is clean, or only files stay and no process could remove them.
func assess(diff *residue.Snapshot, rules []residue.Rule) (items []residue.Item, settled bool) {
	items = diff.Items()
	blamed := residue.Untolerated(items, rules)
	onlyFiles := !slices.ContainsFunc(blamed, func(item residue.Item) bool { return item.Kind != residue.File })
	settled = len(blamed) == 0 || onlyFiles && len(diff.Processes) == 0

	// A folder on the way to a tolerated file has no rule of its own.
	covered := slices.DeleteFunc(items, func(item residue.Item) bool {
		return !slices.ContainsFunc(rules, func(rule residue.Rule) bool { return rule.Covers(item) })
	})
	return append(blamed, covered...), settled
}

// merge adds the items that are not there yet.
func merge(items, more []residue.Item) []residue.Item {
	type key struct {
		kind residue.Kind
		id   string
	}
	known := make(map[key]bool, len(items))
	for _, item := range items {
		known[key{item.Kind, item.ID}] = true
	}
	for _, item := range more {
		if item.ID == "" || !known[key{item.Kind, item.ID}] {
			items = append(items, item)
		}
	}
	return items
}
