package sandbox

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The exit codes of systemctl that scripts rely on.
const (
	exitInactive   = 3
	exitNoSuchUnit = 4
)

// Systemctl stands in for systemd's command inside a sandbox, as far as kubeadm
// and ordinary scripts use it. It returns the exit code.
func (c Client) Systemctl(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if slices.Contains(args, "--quiet") || slices.Contains(args, "-q") {
		stdout = io.Discard
	}
	if len(words) == 1 && words[0] == "daemon-reload" {
		return 0
	}
	verbs := map[string][]Action{
		"start": {Start}, "stop": {Stop}, "restart": {Stop, Start},
		"status": {Query}, "is-active": {Query}, "is-enabled": {Query}, "enable": {Query}, "disable": {Query},
	}
	if slices.Contains(args, "--now") {
		verbs["enable"], verbs["disable"] = verbs["start"], verbs["stop"]
	}
	if len(words) < 2 || verbs[words[0]] == nil {
		_, _ = fmt.Fprintln(stderr, "this machine has no systemd; its systemctl knows daemon-reload, "+
			"and start, stop, restart, status, is-active, is-enabled, enable and disable with a service's name")
		return 1
	}
	code := 0
	for _, unit := range words[1:] {
		code = max(code, c.systemctlUnit(ctx, words[0], verbs[words[0]], strings.TrimSuffix(unit, ".service"), stdout, stderr))
	}
	return code
}

func (c Client) systemctlUnit(ctx context.Context, verb string, actions []Action, name string, stdout, stderr io.Writer) int {
	status, err := c.Control(ctx, name, Query)
	if err != nil {
		if verb == "status" {
			stderr = stdout // where kubeadm looks for it
		}
		_, _ = fmt.Fprintln(stderr, err)
		return exitNoSuchUnit
	}
	for _, action := range actions {
		if status, err = c.Control(ctx, name, action); err != nil {
			_, _ = fmt.Fprintln(stderr, err)
			return 1
		}
	}
	state, code := "active", 0
	if !status.Active {
		state, code = "inactive", exitInactive
	} else if status.PID == 0 {
		state, code = "activating", exitInactive
	}
	switch verb {
	case "status":
		_, _ = fmt.Fprintf(stdout, "%s.service\n   Loaded: loaded\n   Active: %s\n Main PID: %d\n", name, state, status.PID)
	case "is-active":
		_, _ = fmt.Fprintln(stdout, state)
	case "is-enabled":
		_, _ = fmt.Fprintln(stdout, "enabled")
		return 0
	default:
		return 0
	}
	return code
}
