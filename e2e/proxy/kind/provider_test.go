package kind

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// withFakeDocker returns a provider whose only docker is a made-up script.
func withFakeDocker(t *testing.T, cfg *config.Config, script string) *provider {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	if script != "" {
		if err := os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, dir)
	}
	store, err := programs.NewStore(programs.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return New(provision.Options{Config: cfg, Programs: store}).(*provider)
}

func TestCheckNamesTheCause(t *testing.T) {
	for want, script := range map[string]string{
		"no docker on PATH":      "",
		"cannot connect":         "echo cannot connect >&2; exit 1",
		"no engine":              `echo '{"ServerErrors": ["no engine"]}'`,
		"needs Linux containers": `echo '{"OSType": "windows"}'`,
	} {
		if err := withFakeDocker(t, config.Default(), script).Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBinariesAreNeverIgnored(t *testing.T) {
	cfg := config.Default()
	cfg.Kubernetes.Binaries = "/builds"
	p := withFakeDocker(t, cfg, `echo '{"OSType": "linux"}'`)
	if len(p.Images()) > 0 || p.Traits().PullsWorkloadImages {
		t.Errorf("with binaries and no image, it would pull %v", p.Images())
	}
	cfg.Kind.Image = nodeimage.Published
	if err := p.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "would not be tested") {
		t.Errorf("with binaries and a pulled image: got %v", err)
	}
}

func TestShippedConfigPinsTheDefaultImage(t *testing.T) {
	cfg, err := config.Load("../../../config/kind.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := New(provision.Options{Config: cfg}).Images(); !slices.Equal(got, []string{nodeimage.Published}) {
		t.Errorf("got %v", got)
	}
}

func TestDownLeavesLiveRuns(t *testing.T) {
	p := withFakeDocker(t, config.Default(), `case "$*" in
info*) echo '{"OSType": "linux"}';;
*/owner=*) echo aftermath-dead aftermath-live;;
esac`)
	home, err := p.home(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dead, live := home.cluster("aftermath-dead").Dir(), home.cluster("aftermath-live").Dir()
	for _, dir := range []string{dead, live} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	unlock, err := filelock.Take(t.Context(), home.lockFile("aftermath-live"))
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()

	if err := p.Down(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(dead); err == nil {
		t.Error("the dead run's cluster stayed")
	}
	if _, err := os.Stat(live); err != nil {
		t.Errorf("the live run's cluster went: %v", err)
	}
}
