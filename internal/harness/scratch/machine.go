// Package scratch puts a subject on a scratch machine, and watches what it does
// to that machine.
package scratch

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// Trial is what a scenario needs of the running spec.
type Trial interface {
	Step(format string, args ...any)
	Fault(format string, args ...any)
	Say(format string, args ...any)
	Interval(name string) config.Interval
}

// Machine is a scratch machine with a subject on it. It serves one scenario.
type Machine struct {
	*remote.Host
	Trial
	Subject Subject
	// Before is the machine at the first look.
	Before *residue.Snapshot
	// Skip and Narrow, if set, keep out of every look what is no concern of the subject's.
	Skip   []string
	Narrow func(*residue.Snapshot)
}

// Snapshot is the Host's, narrowed.
func (m *Machine) Snapshot(ctx context.Context, options residue.Options) (*residue.Snapshot, error) {
	options.Skip = slices.Concat(options.Skip, m.Skip)
	snapshot, err := m.Host.Snapshot(ctx, options)
	if err == nil && m.Narrow != nil {
		m.Narrow(snapshot)
	}
	return snapshot, err
}

// Install puts the probe and the subject's files on a machine.
func Install(ctx context.Context, trial Trial, machine proxy.Machine, store *programs.Store, subject Subject) (*Machine, error) {
	host, err := remote.Attach(ctx, machine, store)
	if err != nil {
		return nil, err
	}
	m := &Machine{Host: host, Trial: trial, Subject: subject}
	if subject.Files != "" {
		return m, host.PutDir(ctx, os.DirFS(subject.Files), subject.Dir)
	}
	if _, err := host.Do(ctx, "mkdir", "-p", subject.Dir); err != nil {
		return nil, err
	}
	for name, content := range subject.Scripts {
		if err := host.WriteFile(ctx, path.Join(subject.Dir, name), content, 0o755); err != nil {
			return nil, err
		}
	}
	if subject.Program == "" {
		return m, nil
	}
	program, err := host.PutProgram(ctx, subject.Program)
	if err == nil {
		_, err = host.Do(ctx, "ln", "-s", program, subject.Dir)
	}
	return m, err
}

// Name is the machine's name.
func (m *Machine) Name() string { return m.Machine.Name() }

// Command is one of the subject's commands, in its folder and with its environment.
func (m *Machine) Command(args ...string) remote.Command {
	return remote.Command{Args: args, Dir: m.Subject.Dir, Env: slices.Clone(m.Subject.Env)}
}

// Request asks to run one of the subject's commands to its end, within the named interval.
func (m *Machine) Request(interval string, args ...string) trace.Request {
	return trace.Request{Command: m.Command(args...), Limit: m.Interval(interval).Timeout, ExitLimit: m.Interval("wait-exit").Timeout}
}

// Trace runs a request.
func (m *Machine) Trace(ctx context.Context, request trace.Request) (trace.Record, error) {
	return remote.Call[trace.Record](ctx, m.Host, "trace", request)
}

// RunSetup runs the subject's setup command, if it has one.
func (m *Machine) RunSetup(ctx context.Context) error {
	if len(m.Subject.Setup) == 0 {
		return nil
	}
	run, err := m.Trace(ctx, m.Request("wait-bootstrap", m.Subject.Setup...))
	if err == nil && !run.Succeeded() {
		err = fmt.Errorf("the setup command %s%s", run.Ending(), remote.Quote([]byte(run.Output)))
	}
	return err
}

// RunSetupAgain brings back the daemons and mounts that a boot has ended. The
// files that it writes count as having been there at the first look.
func (m *Machine) RunSetupAgain(ctx context.Context) error {
	if len(m.Subject.Setup) == 0 {
		return nil
	}
	files := residue.Options{Kinds: []residue.Kind{residue.File}, Contents: true}
	booted, err := m.Snapshot(ctx, files)
	if err != nil {
		return err
	}
	if err := m.RunSetup(ctx); err != nil {
		return err
	}
	now, err := m.Snapshot(ctx, files)
	if err != nil {
		return err
	}
	for _, file := range residue.Diff(booted, now).Files {
		file.Rewritten = false
		m.Before.Files = append(slices.DeleteFunc(m.Before.Files, func(old residue.FileInfo) bool { return old.Path == file.Path }), file)
	}
	return nil
}

// TakeFirstLook takes the snapshot that later ones are compared with. Knowing the
// whole image takes a second, and lets Damage name a file at any depth of it.
func (m *Machine) TakeFirstLook(ctx context.Context, wholeImage bool) (err error) {
	m.Before, err = m.Snapshot(ctx, residue.Options{Kinds: residue.AllKinds(), Contents: true, WholeImage: wholeImage})
	return err
}

func orAll(kinds []residue.Kind) []residue.Kind {
	if len(kinds) == 0 {
		return residue.AllKinds()
	}
	return kinds
}

// Look lists the given kinds, or all.
func (m *Machine) Look(ctx context.Context, kinds ...residue.Kind) (*residue.Snapshot, error) {
	return m.Snapshot(ctx, residue.Options{Kinds: orAll(kinds)})
}

// Added is what the machine has now of the given kinds, and had not at the first look.
func (m *Machine) Added(ctx context.Context, kinds ...residue.Kind) (*residue.Snapshot, error) {
	now, added, err := m.LookAgain(ctx, kinds...)
	if err != nil {
		return nil, err
	}
	dropSuccessors(added, m.Before, now)
	return added, nil
}

// LookAgain also gives the difference from the first look. It reads files only if
// one from then was written to: it may have been put back.
func (m *Machine) LookAgain(ctx context.Context, kinds ...residue.Kind) (now, added *residue.Snapshot, err error) {
	for _, contents := range []bool{false, true} {
		if now, err = m.Snapshot(ctx, residue.Options{Kinds: orAll(kinds), Contents: contents}); err != nil {
			return nil, nil, err
		}
		added = residue.Diff(m.Before, now)
		if !slices.ContainsFunc(m.Blamed(added.Items(residue.File)), func(file residue.Item) bool { return file.Change == residue.Changed }) {
			break
		}
	}
	return now, added, nil
}
