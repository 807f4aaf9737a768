package images

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// controlPlane lists the programs that kubeadm runs as static pods. Each image
// is named after its program.
var controlPlane = []programs.Program{
	programs.Etcd, programs.KubeAPIServer, programs.KubeControllerManager, programs.KubeScheduler,
}

// ControlPlane makes the images that "kubeadm init" needs without its addons,
// from the programs under test. It runs kubeadm to learn their names, so the
// platform must be this machine's.
func ControlPlane(ctx context.Context, store *programs.Store, platform programs.Platform) (Set, error) {
	built, err := store.GetAll(ctx, platform, append([]programs.Program{programs.Kubeadm, programs.Busybox}, controlPlane...)...)
	if err != nil {
		return Set{}, err
	}
	kubeadm, busybox := built[programs.Kubeadm], built[programs.Busybox]
	wanted, err := words(ctx, kubeadm.Path, "config", "images", "list", "--kubernetes-version="+kubeadm.Version)
	if err != nil {
		return Set{}, err
	}

	set := Set{KubernetesVersion: kubeadm.Version}
	if set.Sandbox, err = nameFor("pause", wanted); err != nil {
		return Set{}, err
	}
	images := []Image{pauseImage([]string{set.Sandbox}, platform, busybox.Path)}
	key := []string{set.Sandbox, busybox.SHA256, pauseScript}
	for _, program := range controlPlane {
		name, err := nameFor(string(program), wanted)
		if err != nil {
			return Set{}, err
		}
		files, err := Executable(built[program].Path, "/usr/local/bin/"+string(program))
		if err != nil {
			return Set{}, err
		}
		files = append(files, File{Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777})
		images = append(images, Image{Names: []string{name}, Platform: platform, Files: files, Config: Config{Env: []string{DefaultPath}}})
		key = append(key, name, built[program].SHA256)
	}
	set.Archive, err = cachedArchive(ctx, store, "control-plane-images", key, func() ([]Image, error) { return images, nil })
	return set, err
}

// nameFor picks a component's image from kubeadm's list.
func nameFor(component string, wanted []string) (string, error) {
	index := slices.IndexFunc(wanted, func(name string) bool { return strings.HasPrefix(path.Base(name), component+":") })
	if index < 0 {
		return "", fmt.Errorf("kubeadm names no image for %s, only %v", component, wanted)
	}
	return wanted[index], nil
}
