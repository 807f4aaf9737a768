package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// follow runs detached, since the way into a node may lead through the daemon that it kills.
func follow(args []string) error {
	var request trace.Following
	if len(args) != 1 {
		return errors.New("follow takes one argument")
	} else if err := json.Unmarshal([]byte(args[0]), &request); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	followed, err := trace.Follow(ctx, request, func() { fmt.Println(trace.AttachedLine) })
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(followed)
}

func dial(ctx context.Context, addresses []string) ([]probe.Dialled, error) {
	answers := make([]probe.Dialled, len(addresses))
	for i, address := range addresses {
		connection, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", address)
		if err == nil {
			_ = connection.Close()
			continue
		}
		answers[i] = probe.Dialled{Failure: err.Error(), Refused: errors.Is(err, syscall.ECONNREFUSED)}
	}
	return answers, nil
}
