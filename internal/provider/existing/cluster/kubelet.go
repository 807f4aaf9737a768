package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

//go:embed kubelet-outage.sh
var outageScript string

const (
	outageOutcome = proxy.ToolDir + "/kubelet-outage"
	exitNoKubelet = 3

	// The kubelet is frozen after outageLead, and surely before outageLatest.
	outageLead   = 5 * time.Second
	outageLatest = 10 * time.Second
)

func seconds(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }

func (n *claimedNode) StopKubelet(ctx context.Context) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	probe, err := n.openProbe(ctx)
	if err != nil {
		return err
	}
	length := (22*time.Second + 2*n.cluster.interval("watch-quiet").Timeout).Truncate(time.Second)
	planned := time.Now().Add(outageLead + length)
	_, err = probe.script(ctx, nil, outageScript, outageOutcome, seconds(outageLead), seconds(outageLatest), seconds(length))
	if exit, ok := errors.AsType[*proxy.ExitError](err); ok && exit.Code == exitNoKubelet {
		return &proxy.Unsupported{Capability: proxy.OwnNode, Reason: n.name + " has no process named kubelet to stop"}
	}
	if err != nil {
		return fmt.Errorf("stopping the kubelet of %s: %w", n.name, err)
	}
	n.outageEnd = planned
	return poll.Sleep(ctx, outageLatest)
}

// StartKubelet waits for the outage to end. It fails if the kubelet was not down
// for all the time that the caller took it to be.
func (n *claimedNode) StartKubelet(ctx context.Context) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !n.outageEnd.IsZero() && time.Now().After(n.outageEnd) {
		return fmt.Errorf("the kubelet of %s came back before the spec was done; lengthen default/watch-quiet, which lengthens its outage", n.name)
	}
	return n.endOutage(ctx)
}

func (n *claimedNode) endOutage(ctx context.Context) error {
	if n.outageEnd.IsZero() {
		return nil
	}
	if err := poll.Sleep(ctx, time.Until(n.outageEnd)); err != nil {
		return err
	}
	var outcome string
	err := poll.For(ctx, n.cluster.interval("wait-node"), n.name+" to restart its kubelet", func(ctx context.Context) (_ string, err error) {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // a frozen kubelet accepts connections
		defer cancel()
		outcome, err = n.probe.script(ctx, nil, `cat "$1"`, outageOutcome)
		return kube.Obstacle(err)
	})
	n.outageEnd = time.Time{}
	if err == nil && outcome != "held" {
		return fmt.Errorf("the kubelet of %s was not kept down: %s", n.name, outcome)
	}
	return err
}
