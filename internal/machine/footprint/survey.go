// Package footprint works out which pod each thing on a Linux node belongs to.
// It goes by pod UIDs and container IDs, so it depends neither on kubelet's
// root folder nor on the cgroup driver.
package footprint

import (
	"context"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

const defaultPodsDir = "/var/lib/kubelet/pods"

// podKinds has neither IPC nor Sysctl. A pod's are in its own namespaces and go with
// those, and the node's do not say who made them.
var podKinds = []residue.Kind{
	residue.Process, residue.Mount, residue.File, residue.Cgroup, residue.Lease, residue.Container,
	residue.Namespace, residue.Link, residue.Firewall, residue.Route, residue.Address, residue.Loop,
}

// Evidence is one look at a node.
type Evidence struct {
	*residue.Snapshot
	// PodsDirs are the folders in which kubelet keeps a folder for each pod.
	PodsDirs []string
	// Runtime was read just before the snapshot.
	Runtime probe.Runtime
	// PodAddresses are known to be pods' addresses, also if they are in no pool.
	PodAddresses []netip.Addr
}

// Snapshotter is a node that can be looked at.
type Snapshotter interface {
	Snapshot(ctx context.Context, options residue.Options) (*residue.Snapshot, error)
	Runtime(ctx context.Context) (probe.Runtime, error)
}

// Survey looks at one node, and remembers where its kubelet keeps pods.
type Survey struct {
	node     Snapshotter
	podsDirs []string
}

// NewSurvey prepares to look at a node.
func NewSurvey(node Snapshotter) *Survey {
	return &Survey{node: node, podsDirs: []string{defaultPodsDir}}
}

// Look lists what pods can have on the node, and the kinds and folders in
// extra. It enters no pod's folder, so a dead volume cannot hang it.
func (s *Survey) Look(ctx context.Context, extra residue.Options) (Evidence, error) {
	// In this order, a temporary mount that an earlier look had too has outlived
	// the work that it was for, unless that work shows here.
	runtime, err := s.node.Runtime(ctx)
	if err != nil {
		return Evidence{}, err
	}
	snapshot, err := s.take(ctx, extra)
	if err != nil {
		return Evidence{}, err
	}
	unlisted := slices.DeleteFunc(podsDirs(snapshot), func(dir string) bool { return slices.Contains(s.podsDirs, dir) })
	if len(unlisted) > 0 {
		s.podsDirs = append(unlisted, s.podsDirs...)
		if snapshot, err = s.take(ctx, extra); err != nil {
			return Evidence{}, err
		}
	}
	if !slices.ContainsFunc(snapshot.Files, func(f residue.FileInfo) bool { return slices.Contains(s.podsDirs, f.Path) }) {
		return Evidence{}, fmt.Errorf("kubelet's pods folder is not at %q, and neither a mount nor kubelet's --root-dir names another", s.podsDirs)
	}
	return Evidence{Snapshot: snapshot, PodsDirs: s.podsDirs, Runtime: runtime}, nil
}

func (s *Survey) take(ctx context.Context, extra residue.Options) (*residue.Snapshot, error) {
	options := residue.Options{
		FromInit: true,
		Kinds:    slices.Concat(podKinds, extra.Kinds),
		Folders:  slices.Clone(extra.Folders),
	}
	for _, dir := range s.podsDirs {
		options.Folders = append(options.Folders, residue.Folder{Path: dir, Depth: 1})
	}
	return s.node.Snapshot(ctx, options)
}

// podsDirs lists the pods folders that volume mounts and kubelet's flags point
// to. The mounts come first, because their paths have no symbolic links.
func podsDirs(snapshot *residue.Snapshot) []string {
	var dirs []string
	add := func(dir string) {
		if path.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, mount := range snapshot.Mounts {
		dir, _ := splitVolumePath(mount.Path)
		add(dir)
	}
	for _, process := range snapshot.Processes {
		if process.Name == "kubelet" {
			add(path.Join(flagValue(process.Args, "root-dir"), "pods"))
		}
	}
	return dirs
}

// flagValue finds the last value of a flag, with one dash or two, and with "=" or without.
func flagValue(args []string, name string) string {
	var value string
	for i, arg := range args {
		flag, attached, hasValue := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(flag, "-") || strings.TrimLeft(flag, "-") != name:
		case hasValue:
			value = attached
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}
