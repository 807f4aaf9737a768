//go:build linux

// The probe is the small static program that the suite streams onto a machine,
// to look at it and to run things there. Package remote is its caller.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

var subcommands = map[string]func(args []string) error{
	probe.KeepSubcommand:   func([]string) error { return probe.Keep() },
	probe.DrainSubcommand:  drain,
	trace.PassSubcommand:   func([]string) error { return trace.PassCalls() },
	trace.FollowSubcommand: follow,

	"snapshot": serve(probe.Snapshot),
	"runtime":  serve(probe.ReadRuntime),
	"dial":     serve(dial),
	"run":      serve(probe.Run),
	"trace":    serve(trace.Run),

	"start":  serve(start),
	"signal": serve(sendSignal),
	"wait":   serve(wait),
	"status": serve(status),
	"output": serve(output),
	"lines":  serve(lines),

	"contents": serve(probe.Contents),
	"read":     serve(readFile),
	"write":    serve(writeFile),
	"remove":   serve(remove),
	"unpack":   unpack,
	"hold":     hold,

	"drop-default-routes": serve(dropDefaultRoutes),
	"plant-bystanders":    serve(probe.PlantBystanders),
}

func main() {
	if len(os.Args) < 2 || subcommands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: aftermath-probe SUBCOMMAND, one of", slices.Sorted(maps.Keys(subcommands)))
		os.Exit(2)
	}
	if err := subcommands[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve makes a subcommand that remote.Call can call.
func serve[In, Out any](handle func(context.Context, In) (Out, error)) func([]string) error {
	return func([]string) error { return probe.Serve(os.Stdin, os.Stdout, handle) }
}
