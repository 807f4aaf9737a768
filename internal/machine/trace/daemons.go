package trace

import (
	"regexp"
	"strings"
	"time"
)

// FollowSubcommand is the subcommand that must call Follow. Its argument is a
// Following as JSON. It prints AttachedLine, and at its end a Followed as JSON.
const (
	FollowSubcommand = "follow"
	AttachedLine     = "attached"
)

// Daemon is one of the programs that run pods.
type Daemon string

// The daemons. Each asks the next to do its part.
const (
	Kubelet Daemon = "kubelet"
	Runtime Daemon = "runtime"
	Shim    Daemon = "shim"
)

// Following asks for the steps of daemons that are running already, and of the programs that they start.
type Following struct {
	// PIDs has a Shim only if the pod runs.
	PIDs    map[Daemon]int
	Aliases Aliases
	// After, if set, is the step that ends the following with a fault.
	After *DaemonStep
	// Victim gets SIGKILL then. With none, all that is followed is stopped, for a power cut.
	Victim Daemon
	Limit  time.Duration
}

// DaemonStep is a step as it is for every pod of a manifest. Of the calls of one
// sort beneath a folder with a generated name, only the first is a step.
type DaemonStep struct {
	Daemon Daemon `json:"daemon"`
	// Helper names the program that made the call for the daemon, if it was not the daemon itself.
	Helper string `json:"helper,omitempty"`
	// Call is one of Step's but write and connect, or sync.
	Call string `json:"call"`
	// Path is Step's, made generic. It ends with the first generated name, unless it is a mount's.
	Path    string `json:"path"`
	Ordinal int    `json:"ordinal"`
}

// Followed is what the daemons did.
type Followed struct {
	Steps  []DaemonStep
	Landed bool
}

// Aliases are pairs of a name of one run, such as its node's, and what stands for that in all.
type Aliases []string

// Wildcard stands for the generated part of a name.
const Wildcard = "*"

// generated matches a UUID, an IPv6 address, an ID, a number or an IPv4 address, and the name of a token's volume.
var generated = regexp.MustCompile(`(pod)?[0-9a-f]{8,}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|(?:\b[0-9a-f]{1,4})?(?::[0-9a-f]{0,4}){2,7}|` +
	`[0-9a-f]{8,}|\d{5,}|\b\d+(?:\.\d+)*\b|(kube-api-access-)\w{5}`)

// Generic gives a text without the IDs, numbers and addresses that are another pod's next time.
func (a Aliases) Generic(text string) string {
	return generated.ReplaceAllString(strings.NewReplacer(a...).Replace(text), "${1}${2}"+Wildcard)
}

// topOf cuts a path after its first generated name.
func (a Aliases) topOf(file string) string {
	names := strings.SplitAfter(file, "/")
	for i, name := range names {
		if strings.Contains(a.Generic(name), Wildcard) {
			return strings.TrimSuffix(strings.Join(names[:i+1], ""), "/")
		}
	}
	return file
}

// daemonLog numbers the steps of daemons.
type daemonLog struct {
	aliases Aliases
	steps   []DaemonStep
	// counts goes by a step with no ordinal, and seen by one with its real path too.
	counts map[DaemonStep]int
	seen   map[DaemonStep]bool
}

// maxDaemonSteps keeps the list within the output that is kept of a command.
const maxDaemonSteps = 2000

// add takes a call with its real path, and gives its step if it is one.
func (l *daemonLog) add(call DaemonStep) (_ DaemonStep, isStep bool) {
	if call.Call != "mount" && call.Call != "unmount" {
		call.Path = l.aliases.topOf(call.Path)
	}
	step := call
	step.Path = l.aliases.Generic(call.Path)
	// A database has one name, and a new state at each commit.
	repeats := call.Call == "start" || call.Call == "sync" && !strings.Contains(step.Path, Wildcard)
	if l.seen[call] && !repeats {
		return DaemonStep{}, false
	}
	l.seen[call] = true
	l.counts[step]++
	if step.Ordinal = l.counts[step]; len(l.steps) < maxDaemonSteps {
		l.steps = append(l.steps, step)
	}
	return step, true
}
