// Command prove is behind "make known-bad", "make track-record", "make soak" and "make bench".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/aftermath-e2e/aftermath/internal/run/driver"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
	"github.com/aftermath-e2e/aftermath/internal/selftest/prove"
)

func main() {
	driver.ServeIfChild()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Failed:", err)
		os.Exit(1)
	}
}

func run() error {
	flags := flag.NewFlagSet("prove", flag.ExitOnError)
	focus := flags.String("focus", "", "narrow the run to what matches this regular expression")
	rounds := flags.Int("rounds", 1, "soak rounds, or bench samples")
	binary := flags.String("binary", "bin/aftermath", "the binary that bench times")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	pattern, err := regexp.Compile(*focus)
	if err != nil {
		return fmt.Errorf("the focus: %w", err)
	}
	if *rounds < 1 {
		return errors.New("it takes at least one round")
	}
	settings := suite.SettingsFromEnvironment()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	go func() {
		settings.AwaitOwners()
		stop()
	}()
	prover := prove.Prover{Settings: settings, Out: os.Stdout}
	switch flags.Arg(0) {
	case "known-bad":
		return prover.KnownBad(ctx, pattern)
	case "track-record":
		return prover.TrackRecord(ctx, pattern)
	case "soak":
		return prover.Soak(ctx, []string{*focus}, *rounds)
	case "bench":
		return prover.Bench(ctx, *binary, *rounds)
	default:
		return errors.New("usage: prove [flags] known-bad|track-record|soak|bench")
	}
}
