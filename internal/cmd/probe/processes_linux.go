package main

import (
	"context"
	"regexp"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

func start(_ context.Context, command probe.Command) (probe.Started, error) {
	return probe.Start(command)
}

func sendSignal(_ context.Context, request probe.SignalRequest) (probe.None, error) {
	return false, request.Started.Signal(request.Signal, request.Group)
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

func waitLine(ctx context.Context, request probe.LineRequest) (last probe.Line, err error) {
	pattern, err := regexp.Compile(request.Pattern)
	if err != nil {
		return last, err
	}
	err = request.Started.Follow(ctx, func(line probe.Line) bool {
		last = line
		return pattern.MatchString(line.Text)
	})
	return last, err
}

func matchingLines(ctx context.Context, request probe.LineRequest) ([]probe.Line, error) {
	pattern, err := regexp.Compile(request.Pattern)
	if err != nil {
		return nil, err
	}
	return request.Started.Lines(ctx, pattern)
}
