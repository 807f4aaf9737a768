package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

const usage = `usage: aftermath-supervisor COMMAND
  start                        start a cluster from the settings on standard input
  sweep                        remove what killed supervisors left
  instance-id DIR              print the ID of the machine behind $NODE_NAME
  exec DIR MACHINE PROGRAM...  run a program on a machine of the cluster in DIR`

// exitInstanceGone is proxy.ExitInstanceGone.
const exitInstanceGone = 3

func main() {
	code, err := run(context.Background(), os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(ctx context.Context, args []string) (int, error) {
	if filepath.Base(os.Args[0]) == "systemctl" {
		return sandbox.Client{Socket: sandbox.LocalSocket}.Systemctl(ctx, args, os.Stdout, os.Stderr), nil
	}
	switch {
	case len(args) == 1:
		return 0, play(args[0])
	case len(args) == 2 && args[0] == "instance-id":
		return printInstanceID(ctx, supervisor.Client{Dir: supervisor.Dir(args[1])}, os.Getenv("NODE_NAME"))
	case len(args) > 3 && args[0] == "exec":
		found, err := supervisor.Client{Dir: supervisor.Dir(args[1])}.Call(ctx, supervisor.Request{Verb: supervisor.Find, Name: args[2]})
		if err != nil {
			return 0, err
		}
		return sandbox.Client{Socket: found.Machine.Socket}.Exec(ctx, args[3:], os.Stdin, os.Stdout, os.Stderr)
	}
	return 0, errors.New(usage)
}

func play(role string) error {
	switch role {
	case "start":
		return supervisor.Start(os.Stdin)
	case "sweep":
		return supervisor.Sweep()
	case supervisor.WardenArgument:
		return supervisor.Warden(os.Stdin)
	case supervisor.HubArgument:
		return supervisor.Hub(os.Stdin)
	case sandbox.EnterArgument:
		return sandbox.Enter()
	case sandbox.InitArgument:
		return sandbox.Init()
	}
	return errors.New(usage)
}

func printInstanceID(ctx context.Context, cluster supervisor.Client, node string) (int, error) {
	if node == "" {
		return 0, errors.New("NODE_NAME is not set")
	}
	found, err := cluster.Call(ctx, supervisor.Request{Verb: supervisor.InstanceID, Name: node})
	if err != nil || found.InstanceID == "" {
		return exitInstanceGone, err
	}
	_, err = fmt.Println(found.InstanceID)
	return 0, err
}
