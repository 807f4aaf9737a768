// Package pod starts, runs and deletes any pod while kubelet, the runtime or its
// shim is killed, or its node loses power. It serves the pod-restart family.
package pod

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// Subject is a pod to judge kubelet and the runtime with.
type Subject struct {
	config.Pod
	// Needs is what a built-in one takes beside a node of its own.
	Needs []proxy.Capability

	// points stand in for a choice by maxPoints. No race is known at any of them.
	points []string
	// teardown undoes setup on a node that the run gives back.
	teardown []string
}

// Subjects lists the pods of a config that has passed Check.
func Subjects(cfg *config.Config) []Subject {
	pods := cfg.Pods
	if len(pods) == 0 {
		for _, name := range slices.Sorted(maps.Keys(builtins)) {
			pods = append(pods, config.Pod{Builtin: name})
		}
	}
	subjects := make([]Subject, len(pods))
	for i, pod := range pods {
		subjects[i] = Subject{Pod: pod}
		if pod.Builtin != "" {
			s := builtins[pod.Builtin]
			s.Name, s.Builtin, s.MaxPoints = cmp.Or(pod.Name, pod.Builtin), pod.Builtin, pod.MaxPoints
			subjects[i] = s
		}
	}
	return subjects
}

// Check finds the mistakes in a config's pods that would otherwise show only once a cluster is up.
func Check(cfg *config.Config) error {
	var mistakes []error
	for i, pod := range cfg.Pods {
		if _, known := builtins[pod.Builtin]; pod.Builtin != "" && !known {
			mistakes = append(mistakes, fmt.Errorf("pods[%d].builtin: there is no built-in pod %q; choose one of %s",
				i, pod.Builtin, strings.Join(slices.Sorted(maps.Keys(builtins)), ", ")))
		}
		for j, image := range pod.Images {
			if err := imagearchive.Check(image); err != nil {
				mistakes = append(mistakes, fmt.Errorf("pods[%d].images[%d]: %w", i, j, err))
			}
		}
		if pod.Files != "" {
			if err := remote.CheckDir(os.DirFS(pod.Files), pod.Setup); err != nil {
				mistakes = append(mistakes, fmt.Errorf("pods[%d].files: in %s, %w", i, pod.Files, err))
			}
		}
		if pod.Manifest == "" {
			continue
		}
		if _, err := readManifest(pod.Manifest); err != nil {
			mistakes = append(mistakes, fmt.Errorf("pods[%d].manifest: %s: %w", i, pod.Manifest, err))
		}
	}
	return errors.Join(mistakes...)
}

// Tolerated is what may stay or change.
func (s Subject) Tolerated() []residue.Rule {
	return append(scratch.Allowed(s.Allow), runtimeRecords)
}
