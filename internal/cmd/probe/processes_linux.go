package main

import (
	"context"
	"io"
	"os"
	"regexp"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

func start(_ context.Context, command probe.Command) (probe.Started, error) {
	return probe.Start(command)
}

func sendSignal(_ context.Context, request probe.SignalRequest) (probe.None, error) {
	return false, request.Started.Signal(request.Signal)
}

func wait(ctx context.Context, started probe.Started) (probe.Exit, error) {
	var exit probe.Exit
	ended := make(chan error, 1)
	go func() {
		var err error
		exit, err = started.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return exit, err
	case <-ctx.Done():
		return probe.Exit{}, ctx.Err()
	}
}

func status(_ context.Context, started probe.Started) (probe.Status, error) {
	return started.Status()
}

func output(_ context.Context, started probe.Started) ([]byte, error) {
	return started.Output()
}

func lines(ctx context.Context, request probe.LineRequest) ([]string, error) {
	pattern, err := regexp.Compile(request.Pattern)
	if err != nil {
		return nil, err
	}
	if request.Wait {
		return request.Started.WaitLine(ctx, pattern)
	}
	return request.Started.Lines(pattern)
}

func drain([]string) error {
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
