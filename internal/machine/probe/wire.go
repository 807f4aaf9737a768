// Package probe is the half of the suite that runs on a machine. The program
// in internal/cmd/probe offers it as subcommands, and package remote calls
// those. Requests and answers travel as gob, which keeps odd bytes in names.
package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// ToolDir is proxy.ToolDir, which the probe cannot import. A test holds them equal.
const ToolDir = "/opt/aftermath"

// Command is a program to run in the machine's own root and mount namespace.
type Command struct {
	// Args is the program and its arguments. A name with no slash is looked up
	// on the command's own PATH; a relative path starts from Dir.
	Args []string
	// Dir is the working folder; the default is the root.
	Dir string
	// Env adds NAME=VALUE pairs to the machine's environment, from which
	// KUBECONFIG, KUBERNETES_SERVICE_* and USE_EXISTING_CLUSTER are removed.
	Env []string
	// Watch lists the patterns that a detached command's lines may be searched
	// for. The first 100 matches of each are kept, wherever in the output they come.
	Watch []string
}

// Started identifies a detached command.
type Started struct {
	// Dir holds its output and, once it has ended, its exit status.
	Dir string
	// PID is also the ID of its process group and of its session.
	PID        int
	StartTicks uint64
}

// Exit says how a command ended.
type Exit struct {
	// Code is -1 if a signal ended it.
	Code int `json:"code"`
	// Signal is a name such as SIGKILL, or empty if the command exited.
	Signal Signal `json:"signal,omitempty"`
}

// Success reports whether the command exited with 0.
func (e Exit) Success() bool { return e.Code == 0 && e.Signal == "" }

func (e Exit) String() string {
	if e.Signal != "" {
		return "signal " + string(e.Signal)
	}
	return fmt.Sprintf("exit code %d", e.Code)
}

// Signal is a signal's name. Numbers would depend on the suite's own system.
type Signal string

// ErrEnded means that a process ended before what was asked could happen.
var ErrEnded = errors.New("the process has ended")

// Result is how a command ended, and what it printed.
type Result struct {
	Exit Exit
	// Output is stdout and stderr together: the first and last 256 KiB.
	Output []byte
}

// Status says whether a detached command has ended, and how.
type Status struct {
	Ended bool
	Exit  Exit
}

// SignalRequest asks to signal a detached command.
type SignalRequest struct {
	Started Started
	Signal  Signal
}

// LineRequest asks for the lines of a detached command that match a pattern.
type LineRequest struct {
	Started Started
	Pattern string
	Wait    bool
}

// File is a file to write.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Content sums up a regular file. At most one field is set.
type Content struct {
	// Lines has a hash of each line of a small text file.
	Lines []string
	// Hash is that of any other file.
	Hash string
	// InUse means that a process has it open for writing, as a daemon has its log or its database.
	InUse bool
}

// Dialled says how a TCP connection failed. It is zero for one that was accepted.
type Dialled struct {
	Failure string
	Refused bool
}

// None is the request or the answer of a call that has none.
type None bool

// WithoutAmbientCluster drops the variables that could lead a program to a real cluster.
func WithoutAmbientCluster(environment []string) []string {
	return slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "KUBECONFIG" || name == "USE_EXISTING_CLUSTER" || strings.HasPrefix(name, "KUBERNETES_SERVICE_")
	})
}

// ColourCode matches a terminal's control sequences, and the choice of character set that "tput sgr0" prints.
var ColourCode = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\([0-~])`)
