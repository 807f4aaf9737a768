package images

import (
	"context"
	"io/fs"
	"slices"

	e2eimages "k8s.io/kubernetes/test/utils/image"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// Sandbox is the name of the sandbox image in the Workload set.
const Sandbox = "registry.k8s.io/pause:3.10.2"

// pauseScript stands in for upstream's pause. PID 1 gets only the signals that
// it handles, so a bare sleep would sit out each grace period.
const pauseScript = `#!/bin/sh
trap 'exit 0' TERM INT
while :; do
	/bin/sleep 2147483647 &
	wait
done
`

// Workload makes the images that specs' pods use, pause and busybox, under the
// names that the Kubernetes e2e framework asks for.
func Workload(ctx context.Context, store *programs.Store, platform programs.Platform) (Set, error) {
	busybox, err := store.Get(ctx, programs.Busybox, platform)
	if err != nil {
		return Set{}, err
	}
	pauseNames := slices.Compact([]string{Sandbox, e2eimages.GetPauseImageName()})
	busyboxName := e2eimages.GetE2EImage(e2eimages.BusyBox)
	key := append([]string{busybox.SHA256, pauseScript, busyboxName}, pauseNames...)
	archive, err := cachedArchive(ctx, store, "workload-images", key, func() ([]Image, error) {
		applets, err := words(ctx, busybox.Path, "--list")
		if err != nil {
			return nil, err
		}
		return []Image{
			pauseImage(pauseNames, platform, busybox.Path),
			busyboxImage(busyboxName, platform, busybox.Path, applets),
		}, nil
	})
	return Set{Archive: archive, Sandbox: Sandbox}, err
}

func pauseImage(names []string, platform programs.Platform, busybox string) Image {
	return Image{
		Names:    names,
		Platform: platform,
		Files:    append(busyboxFiles(busybox, "sh", "sleep"), File{Path: "/pause", Content: []byte(pauseScript), Mode: 0o755}),
		Config:   Config{Entrypoint: []string{"/pause"}, User: "65535:65535"},
	}
}

func busyboxImage(name string, platform programs.Platform, busybox string, applets []string) Image {
	return Image{
		Names:    []string{name},
		Platform: platform,
		Files: append(busyboxFiles(busybox, applets...),
			File{Path: "/etc/passwd", Content: []byte("root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n")},
			File{Path: "/etc/group", Content: []byte("root:x:0:\nnobody:x:65534:\n")},
			File{Path: "/root", Mode: fs.ModeDir | 0o700},
			File{Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777},
		),
		Config: Config{Cmd: []string{"sh"}, Env: []string{DefaultPath}},
	}
}

func busyboxFiles(busybox string, applets ...string) []File {
	var files []File
	for _, applet := range applets {
		files = append(files, File{Path: "/bin/" + applet, Link: "busybox"})
	}
	// Last, because busybox may list itself as an applet.
	return append(files, File{Path: "/bin/busybox", Source: busybox})
}
