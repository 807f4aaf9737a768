package addon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

const clock = "15:04:05.000"

// podLogLines is how much of the end of each container's log a failure keeps.
const podLogLines = 200

// Evidence is a scenario's files, by name. They hold no Secret's data.
type Evidence map[string]string

// Save keeps the files with a result.
func (e Evidence) Save(t *harness.Trial) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		t.Save(name, []byte(e[name]))
	}
}

// journal is what happened on a cluster since the last scenario's end.
type journal struct {
	mutex sync.Mutex
	text  strings.Builder
	// position is where the audit log then stood.
	position int
	files    Evidence
}

func (j *journal) note(format string, args ...any) {
	j.quote("--- " + time.Now().Format(clock) + " " + fmt.Sprintf(format, args...))
}

func (j *journal) quote(output string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if output != "" {
		j.text.WriteString(strings.TrimSuffix(output, "\n") + "\n")
	}
}

func (j *journal) attach(name, content string) {
	if j.files == nil {
		j.files = Evidence{}
	}
	j.files[name] = content
}

// describe words a state's objects and files so that two can be compared with diff.
func describe(state sweep.State) string {
	var things []string
	for _, fact := range state.Facts {
		if fact.Item.Kind != residue.Object && fact.Item.Kind != residue.File {
			continue
		}
		text := fact.Name + "\n"
		for _, field := range fact.Fields {
			if !field.Hidden && !strings.HasPrefix(field.Name, membersOf) {
				text += fmt.Sprintf("  %s: %q\n", field.Name, field.Value)
			}
		}
		things = append(things, text)
	}
	slices.Sort(things)
	return strings.Join(things, "")
}

// takeEvidence empties the journal. It gives nothing if it cannot be sure to know every Secret.
func (c *cluster) takeEvidence(ctx context.Context, withPodLogs bool) Evidence {
	if c.secrets.watch == nil {
		return nil
	}
	j := &c.journal
	j.attach("commands.log", j.text.String())
	if writes, err := c.log.Since(ctx, j.position); err == nil {
		var lines strings.Builder
		for _, write := range writes {
			if write.Resource != gate.Leases {
				fmt.Fprintf(&lines, "%s %s by %s\n", write.Answered.Local().Format(clock), write, write.User)
			}
		}
		j.attach("writes.log", lines.String())
		j.position += len(writes)
	}
	if withPodLogs {
		c.attachPodLogs(ctx)
	}
	files := j.files
	j.text.Reset()
	j.files = nil
	withoutSecrets, err := c.secrets.remover(ctx)
	if err != nil {
		return nil
	}
	for name, content := range files {
		files[name] = withoutSecrets.Replace(content)
	}
	return files
}

func (c *cluster) attachPodLogs(ctx context.Context) {
	pods, err := c.api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			options := &corev1.PodLogOptions{Container: container.Name, TailLines: new(int64(podLogLines))}
			if log, err := c.api.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx); err == nil && len(log) > 0 && c.before.byUID[pod.UID] == nil {
				c.journal.attach(fmt.Sprintf("pods/%s_%s_%s.log", pod.Namespace, pod.Name, container.Name), string(log))
			}
		}
	}
}
