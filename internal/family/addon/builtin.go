package addon

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

var builtins = map[string]Subject{
	"sample-controller": {
		program: programs.SampleController,
		Addon: config.Addon{
			// The garbage collector takes up to 30 s to learn of a kind, so the CRD outlasts the installs.
			Setup:      []string{"kubectl", "create", "--filename=setup.yaml"},
			Install:    []string{"kubectl", "apply", "--validate=false", "--filename=controller.yaml"},
			Create:     []string{"kubectl", "apply", "--validate=false", "--filename=foo.yaml"},
			Ready:      []string{"kubectl", "wait", "--filename=foo.yaml", "--for=jsonpath={.status.availableReplicas}=0"},
			Delete:     []string{"kubectl", "delete", "--ignore-not-found", "--filename=foo.yaml"},
			Uninstall:  []string{"kubectl", "delete", "--ignore-not-found", "--filename=controller.yaml"},
			Controller: &config.Controller{Namespace: "default", Selector: "app=sample-controller"},
			MaxPoints:  1,
		},
	},
	"local-path-provisioner": upstreamChart(programs.LocalPathProvisioner, "deploy/chart/local-path-provisioner").
		atWork("pod/writer", "Ready").
		// Its volume goes only after the claim, and needs the provisioner for that.
		deletedBy("sh", "-ec", "kubectl delete --ignore-not-found --filename=work.yaml; kubectl wait --for=delete persistentvolumes --all --timeout=1m").
		knownFor("addon.uninstall-is-clean", `^/opt/local-path-provisioner \(folder\) `, "local-path-provisioner leaves the empty folder of its volumes on the node"),
	"jobset": upstreamChart(programs.JobSet, "charts/jobset").
		atWork("jobset/example", "Completed").
		allowing(residue.Object, `^CustomResourceDefinition jobsets\.`, "Helm keeps CRDs").
		knownFor("addon.uninstall-is-clean", `^Lease addon/\w+\.jobset\.x-k8s\.io$`, "JobSet leaves the Lease of its leader election"),
	"metrics-server": upstreamChart(programs.MetricsServer, "charts/metrics-server").readyWhen("kubectl", "top", "nodes"),
}

// upstreamChart is a program with the chart in its module, installed by Helm into the namespace "addon".
func upstreamChart(program programs.Program, chart string) Subject {
	return Subject{OnlySlow: true, program: program, chart: chart, Addon: config.Addon{
		Setup:     []string{"sh", "-ec", "kubectl create namespace addon; kubectl create namespace work"},
		Install:   []string{"helm", "install", string(program), "./chart", "--namespace=addon", "--values=values.yaml", "--wait"},
		Uninstall: []string{"helm", "uninstall", string(program), "--namespace=addon", "--wait"},
		MaxPoints: 3,
	}}
}

func (s Subject) readyWhen(command ...string) Subject {
	s.Ready = command
	return s
}

// atWork gives a controller the objects in work.yaml, and waits for a condition of one.
func (s Subject) atWork(object, condition string) Subject {
	s.Create = []string{"kubectl", "apply", "--filename=work.yaml"}
	s.Delete = []string{"kubectl", "delete", "--ignore-not-found", "--filename=work.yaml"}
	s.Controller = &config.Controller{Namespace: "addon", Selector: "app.kubernetes.io/instance=" + string(s.program)}
	return s.readyWhen("kubectl", "wait", "--namespace=work", object, "--for=condition="+condition)
}

func (s Subject) allowing(kind residue.Kind, match, reason string) Subject {
	s.Allow = append(s.Allow, config.Allow{Kind: kind, Match: config.MustPattern(match), Reason: reason})
	return s
}

func (s Subject) deletedBy(command ...string) Subject {
	s.Delete = command
	return s
}

// knownFor adds a fault that docs/findings.md describes.
func (s Subject) knownFor(requirement, match, reason string) Subject {
	s.Deviations = append(s.Deviations, config.Deviation{Requirement: requirement, Match: config.MustPattern(match), Reason: reason})
	return s
}

// copyFiles fills the folder in which the commands run.
func (r *Runner) copyFiles(ctx context.Context, dir string) error {
	if r.Files != "" {
		return os.CopyFS(dir, os.DirFS(r.Files))
	}
	if err := os.Mkdir(dir, 0o755); err != nil || r.program == "" {
		return err
	}
	if r.chart != "" {
		module, err := r.Store.SourceDir(ctx, r.program)
		if err == nil {
			err = os.CopyFS(filepath.Join(dir, "chart"), os.DirFS(filepath.Join(module, r.chart)))
		}
		if err != nil {
			return err
		}
	}
	folder := path.Join("addon", string(r.program))
	entries, err := fs.ReadDir(data.FS, folder)
	for _, entry := range entries {
		content, err := r.ReadData(path.Join(folder, entry.Name()))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, entry.Name()), content, 0o755)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// archives are the user's, or one with a built-in subject's program.
func (r *Runner) archives(ctx context.Context) ([]string, error) {
	if r.program == "" {
		return r.Images, nil
	}
	built, err := r.Store.Get(ctx, r.program, programs.Linux())
	if err != nil {
		return nil, err
	}
	name := "aftermath.local/" + string(r.program) + ":built"
	archive, err := r.Store.CachedFile(ctx, "addon-image", "image.tar", []string{name, built.SHA256}, func(file string) error {
		entrypoint := "/usr/bin/" + string(r.program)
		return images.WriteFile(file, images.Image{
			Names: []string{name}, Platform: programs.Linux(),
			Files: []images.File{
				{Path: entrypoint, Source: built.Path}, {Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777},
				// The charts that Kubebuilder writes start a program by this name.
				{Path: "/manager", Link: entrypoint},
			},
			Config: images.Config{Entrypoint: []string{entrypoint}, Env: []string{images.DefaultPath}, User: "65532:65532"},
		})
	})
	return []string{archive}, err
}
