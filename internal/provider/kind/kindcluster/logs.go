package kindcluster

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

const (
	logTimeout = 20 * time.Second
	logLines   = "2000"
)

// SaveLogs writes the end of each machine's logs into the artifacts. kind's own
// export is not used: it writes them unredacted, with each container's environment.
func (c *Cluster) SaveLogs(ctx context.Context) {
	all, err := c.kind.ListNodes(c.name)
	if err != nil {
		c.options.Say("Warning: the logs of the kind cluster were not saved: %v", withOutput(err))
	}
	var group sync.WaitGroup
	for _, node := range all {
		group.Go(func() { c.saveLogs(ctx, &machine{name: node.String(), node: node}) })
	}
	group.Wait()
}

// saveLogs never fails, so that it never stands in the way of a removal.
func (c *Cluster) saveLogs(ctx context.Context, m *machine) {
	if c.options.Artifacts == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	container, err := docker.Inspect(ctx, m.container())
	if err != nil {
		return
	}
	// The ID tells a machine from its replacement.
	dir := fmt.Sprintf("%s-%.12s", m.name, container.ID)
	save := func(name string, content []byte, problem error) {
		if problem != nil {
			content = fmt.Appendf(content, "\nThis log is incomplete: %v\n", problem)
		}
		if err := c.options.SaveLog(filepath.Join(dir, name), content); err != nil {
			c.options.Say("Warning: a log of %s was not saved: %v", m.name, err)
		}
	}
	console, err := docker.Run(ctx, "logs", "--tail", logLines, container.ID)
	save("console.log", []byte(console), err)
	if !container.State.Running {
		return
	}
	journal, err := m.output(ctx, nil, "journalctl", "--no-pager", "--lines", logLines)
	save("journal.log", journal, err)
	// Other pods' output is their specs' to save, and may be Secret data. An add-on's may be in kube-system too.
	if c.Trial && m.name != c.ControlPlane() {
		return
	}
	pods, err := m.output(ctx, nil, "find", "/var/log", "-path", "/var/log/pods/kube-system_*", "-name", "*.log",
		"-exec", "tail", "--verbose", "--lines", logLines, "{}", "+")
	if len(pods) > 0 || err != nil {
		save("kube-system.log", pods, err)
	}
}
