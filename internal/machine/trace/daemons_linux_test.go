package trace_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// daemonScript does for each line in its pipe what a kubelet might for a pod.
const daemonScript = `mkdir -p /var/pods; mkfifo /run/orders; exec 3<>/run/orders; echo up
	while read -r id <&3; do
		: >/var/pods/$id; mkdir /var/pods/$id.d; : >/var/pods/$id.d/one; : >/var/pods/$id.d/two
		sync /var/pods; : >/var/done-$id
	done`

func (m machine) startDaemon() *remote.Process {
	daemon, err := m.host.Start(m.Context(), remote.Command{Args: []string{"bash", "-c", daemonScript}, Watch: []string{"^up"}})
	if err == nil {
		err = daemon.WaitLine(m.Context(), regexp.MustCompile("^up"))
	}
	NewWithT(m).Expect(err).NotTo(HaveOccurred())
	return daemon
}

func (m machine) follow(daemon *remote.Process, request trace.Following, order string) (followed trace.Followed) {
	g, ctx := NewWithT(m), m.Context()
	request.PIDs, request.Limit = map[trace.Daemon]int{trace.Kubelet: daemon.PID}, time.Minute
	encoded, _ := json.Marshal(request)
	follower, err := m.host.Start(ctx, remote.Command{Args: m.host.ProbeArgs(trace.FollowSubcommand, string(encoded)), Watch: []string{trace.AttachedLine}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(follower.WaitLine(ctx, regexp.MustCompile(trace.AttachedLine))).To(Succeed())
	if m.shell("echo " + order + " >/run/orders"); request.After == nil {
		m.shell("until [ -e /var/done-" + order + " ]; do sleep 0.05; done")
		g.Expect(follower.Signal(ctx, remote.SIGTERM)).To(Succeed())
	}
	g.Expect(follower.Wait(ctx)).To(BeZero())
	output, err := follower.Output(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal([]byte(strings.TrimPrefix(string(output), trace.AttachedLine)), &followed)).To(Succeed())
	return followed
}

func TestARunningDaemonHasTheSameStepsForEachPodAndIsKilledAfterOne(t *testing.T) {
	m, g := newMachine(t), NewWithT(t)
	daemon := m.startDaemon()
	for _, id := range []string{"0123456789abcdef", "fedcba9876543210"} {
		var steps []string
		for _, step := range m.follow(daemon, trace.Following{}, id).Steps {
			steps = append(steps, strings.TrimSpace(fmt.Sprint(step.Helper, " ", step.Call, " ", step.Path, " ", step.Ordinal)))
		}
		g.Expect(steps).To(Equal([]string{
			"create /var/pods/* 1", "start mkdir 1", "mkdir mkdir /var/pods/*.d 1", "create /var/pods/*.d 1", "start sync 1", "sync sync /var/pods 1", "create /var/done-* 1",
		}))
	}

	after := &trace.DaemonStep{Daemon: trace.Kubelet, Call: "create", Path: "/var/pods/*.d", Ordinal: 1}
	g.Expect(m.follow(daemon, trace.Following{After: after, Victim: trace.Kubelet}, "aaaaaaaa").Landed).To(BeTrue())
	g.Expect(daemon.Wait(t.Context())).To(HaveField("Signal", remote.SIGKILL))
	g.Expect(m.shell("ls /var/pods/aaaaaaaa.d")).To(Equal("one"))
}

func TestADaemonStandsStillAfterItsStepForAPowerCut(t *testing.T) {
	m, g := newMachine(t), NewWithT(t)
	daemon := m.startDaemon()
	after := &trace.DaemonStep{Daemon: trace.Kubelet, Call: "create", Path: "/var/pods/*", Ordinal: 1}
	g.Expect(m.follow(daemon, trace.Following{After: after}, "aaaaaaaa").Landed).To(BeTrue())
	g.Eventually(func() string { return m.shell("grep State /proc/" + strconv.Itoa(daemon.PID) + "/status") }, time.Minute).Should(ContainSubstring("T (stopped)"))
	g.Expect(m.shell("ls /var/pods")).To(Equal("aaaaaaaa"))
}
