package embedded

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

func (p *provider) join(ctx context.Context, dir supervisor.Dir) (err error) {
	p.client = supervisor.Client{Dir: dir, Run: cmp.Or(p.options.RunID, strings.ToLower(rand.Text()))}
	p.ownLog, _ = os.Open(dir.Log()) // if it is gone, so is the cluster, and Join says that
	p.presence, err = p.client.Join(ctx, supervisor.JoinOptions{Label: proxy.RunLabel, SkipCleanup: p.options.SkipCleanup})
	return err
}

func (p *provider) startCluster(ctx context.Context, settings supervisor.Settings) error {
	began := time.Now()
	settings.Dir, settings.OwnerPID, settings.OwnerUID = supervisor.NewDir(), os.Getpid(), os.Getuid()
	encoded, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	if p.machinesOnly = settings.MachinesOnly; !p.machinesOnly {
		p.options.Say("Starting a control plane and %d nodes", settings.Workers)
	}
	p.client.Dir, p.temporary = settings.Dir, true
	if err := p.asRoot(ctx, "start", bytes.NewReader(encoded)); err != nil {
		return err
	}
	if err := p.join(ctx, settings.Dir); err != nil || p.machinesOnly {
		return err
	}
	p.options.Say("The cluster is ready after %s", time.Since(began).Round(100*time.Millisecond))
	return nil
}

// anyKept reports whether Up has made a cluster, which may have its images imported already.
func anyKept() bool {
	return slices.ContainsFunc(supervisor.Dirs(), func(dir supervisor.Dir) bool {
		fingerprint, kept := dir.Kept()
		return kept && fingerprint != ""
	})
}

// joinKept joins a working cluster that Up made from the same programs, if there is one.
func (p *provider) joinKept(ctx context.Context, fingerprint string) bool {
	passedOver := ""
	for _, dir := range supervisor.Dirs() {
		theirs, kept := dir.Kept()
		if !kept || theirs == "" {
			continue
		}
		passedOver = "it has other programs or settings"
		if theirs != fingerprint {
			continue
		}
		err := p.join(ctx, dir)
		if err == nil {
			p.options.Say("Using the kept cluster in %s", dir)
			return true
		}
		passedOver = err.Error()
		p.forget()
	}
	if passedOver != "" {
		p.options.Say("Not using the kept cluster: %s", passedOver)
	}
	return false
}

func (p *provider) keep(ctx context.Context, fingerprint string) error {
	err := p.client.Do(ctx, supervisor.Request{Verb: supervisor.Keep, Fingerprint: fingerprint})
	p.temporary = err != nil
	return err
}

func (p *provider) Up(ctx context.Context) (string, error) {
	defer p.keepSudo(ctx)()
	settings, fingerprint, err := p.design(ctx)
	if err != nil {
		return "", err
	}
	if !p.joinKept(ctx, fingerprint) {
		if err = p.startCluster(ctx, settings); err == nil {
			err = p.keep(ctx, fingerprint)
		}
		if err != nil {
			return "", errors.Join(err, p.Stop(context.WithoutCancel(ctx)))
		}
	}
	defer p.forget()
	return p.client.Dir.Kubeconfig(), p.client.Do(ctx, supervisor.Request{Verb: supervisor.Leave})
}

func (p *provider) Down(ctx context.Context) error {
	var failures []error
	for _, dir := range supervisor.Dirs() {
		if _, kept := dir.Kept(); kept {
			p.options.Say("Removing the kept cluster in %s", dir)
			failures = append(failures, dir.Stop(ctx))
		}
	}
	if slices.ContainsFunc(supervisor.Dirs(), func(dir supervisor.Dir) bool { return !dir.Live() }) {
		if err := p.checkRights(ctx); err != nil {
			return errors.Join(append(failures, fmt.Errorf("a dead run left an embedded cluster's cgroups behind, and to remove them %w", err))...)
		}
		p.options.Say("Removing what dead runs left")
		failures = append(failures, p.asRoot(ctx, "sweep", nil))
	}
	return errors.Join(failures...)
}

// guardFolder has dir removed if this process dies before it calls dismiss. A
// shell does it, because a run may die before the supervisor is even built.
func guardFolder(dir string) (dismiss func(), err error) {
	if dir == "" {
		return func() {}, nil
	}
	// The second try is for what the run's other processes write as they die.
	guard := exec.Command("/bin/sh", "-c", `read -r _ || { rm -rf -- "$1"; sleep 2; rm -rf -- "$1"; }`, "aftermath-guard", dir)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("guarding the run's folder: %w", err)
	}
	return sync.OnceFunc(func() {
		_, _ = io.WriteString(lifeline, "\n")
		_ = guard.Wait()
	}), nil
}
