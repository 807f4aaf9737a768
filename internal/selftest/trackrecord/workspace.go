package trackrecord

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// toolsFolder, beside the entries, has the scripts that several of them prepare with.
const toolsFolder = "_tools"

// suppliable lists what kubernetes.binaries takes. It refuses a folder with none of them.
var suppliable = []programs.Program{
	programs.Etcd, programs.KubeAPIServer, programs.KubeControllerManager, programs.KubeScheduler, programs.Kubelet, programs.Kubeadm,
	programs.Kubectl, programs.KubeProxy, programs.Containerd, programs.ContainerdShim, programs.Ctr, programs.Runc, programs.Busybox,
}

// Workspace is an entry that is ready to run on one release.
type Workspace struct {
	ConfigFile string
	// Path is the run's PATH, which starts with the release's programs.
	Path string
}

// SetUp empties dir, and puts a copy of the entry and the release's programs there.
func (e Entry) SetUp(ctx context.Context, release Release, dir string) (Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Workspace{}, err
	}
	// The underscore keeps copied Go files out of the repository's "./...".
	work, bin := filepath.Join(dir, "_work"), filepath.Join(dir, "bin")
	if err := os.RemoveAll(dir); err != nil {
		return Workspace{}, err
	}
	if err := os.CopyFS(work, os.DirFS(e.Dir)); err != nil {
		return Workspace{}, err
	}
	sources := []string{filepath.Join(work, "bin")}
	if len(release.Conda) > 0 {
		installed, err := installConda(ctx, release.Conda)
		if err != nil {
			return Workspace{}, err
		}
		sources = append(sources, installed)
	}
	if len(release.Prepare) > 0 {
		tools, err := filepath.Abs(filepath.Join(e.Dir, "..", toolsFolder))
		if err != nil {
			return Workspace{}, err
		}
		if err := prepare(ctx, release.Prepare, work, pathAfter(append([]string{tools}, sources...)...), filepath.Join(dir, "prepare.log")); err != nil {
			return Workspace{}, err
		}
	}
	if err := linkPrograms(bin, sources); err != nil {
		return Workspace{}, err
	}

	workspace := Workspace{ConfigFile: filepath.Join(work, configFile), Path: pathAfter(bin)}
	return workspace, choosePrograms(workspace.ConfigFile, bin)
}

func pathAfter(first ...string) string {
	return strings.Join(append(slices.Clone(first), os.Getenv("PATH")), string(os.PathListSeparator))
}

func prepare(ctx context.Context, args []string, work, path, logFile string) error {
	if err := os.MkdirAll(filepath.Join(work, "bin"), 0o755); err != nil {
		return err
	}
	log, err := os.Create(logFile)
	if err != nil {
		return err
	}
	defer log.Close()
	// Go would look the program up on this process's PATH, and env does so on the new one.
	command := exec.CommandContext(ctx, "env", append([]string{"PATH=" + path}, args...)...)
	command.Dir, command.Stdout, command.Stderr = work, log, log
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w; see %s", strings.Join(args, " "), err, logFile)
	}
	return nil
}

// linkPrograms gathers the sources' files in bin. Of two with one name, the first counts.
func linkPrograms(bin string, sources []string) error {
	if err := os.Mkdir(bin, 0o755); err != nil {
		return err
	}
	for _, source := range sources {
		files, err := os.ReadDir(source)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, file := range files {
			if err := os.Symlink(filepath.Join(source, file.Name()), filepath.Join(bin, file.Name())); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

func hasSuppliable(bin string) bool {
	return slices.ContainsFunc(suppliable, func(program programs.Program) bool {
		_, err := os.Lstat(filepath.Join(bin, string(program)))
		return err == nil
	})
}
