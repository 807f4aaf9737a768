package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
)

const (
	containerdRoot = "/var/lib/containerd"
	// imageMount is beneath toolDir, since nothing in it can be residue.
	imageMount = toolDir + "/images"
)

type imageStoreKey struct{ run, content string }

// imageStore returns the folder of a containerd that has imported and unpacked the
// software's images. That is done once for all the machines that share them.
// The store goes with the run, if one is named.
func (h *hub) imageStore(run string, software Software) (string, error) {
	if h.isTrial() {
		return h.ImageStore, nil
	}
	key := imageStoreKey{run, software.Programs["containerd"]}
	for _, archive := range software.Archives {
		key.content += "\x00" + archive
		// A user's archive may be written again. One that is missing fails its import.
		if info, err := os.Stat(archive); err == nil && run != "" {
			key.content += fmt.Sprint(info.ModTime().UnixNano(), info.Size())
		}
	}
	h.mutex.Lock()
	if h.imageStores[key] == nil {
		h.imageStores[key] = sync.OnceValues(func() (string, error) { return h.makeImageStore(run, software) })
	}
	made := h.imageStores[key]
	h.mutex.Unlock()
	return made()
}

func (h *hub) makeImageStore(run string, software Software) (string, error) {
	m := &machine{run: run, software: Software{Programs: software.Programs, SandboxImage: software.SandboxImage}}
	_, err := h.create(m, func() error {
		if err := h.buildScratch(h.health, m, "images", ""); err != nil {
			return err
		}
		for _, archive := range software.Archives {
			if err := h.importImages(m, archive); err != nil {
				return err
			}
		}
		_, err := m.client().Control(h.health, containerdService, sandbox.Stop)
		m.instance.Store(nil)
		return errors.Join(err, m.powerOff())
	})
	if err != nil {
		return "", err
	}
	return m.disk.Path(containerdRoot), nil
}

func (h *hub) importImages(m *machine, archive string) error {
	return imagearchive.Import(archive, func(input io.Reader, args ...string) error {
		var output bytes.Buffer
		code, err := m.client().Exec(h.health, args, input, &output, &output)
		if err == nil && code != 0 {
			err = errors.New(string(bytes.TrimSpace(output.Bytes())))
		}
		return err
	})
}

// linkImages gives a disk the store's images. Only containerd's small databases are
// copied. Blobs and unpacked layers never change, so they are links into a
// read-only mount, which containerd is free to delete.
func linkImages(store string, disk *sandbox.Disk) error {
	if err := disk.Share(imageMount, store); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(store), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := path.Join(containerdRoot, name)
		switch parent := path.Base(path.Dir(name)); {
		case parent == "snapshots" && entry.IsDir():
			if err := disk.Link(target, path.Join(imageMount, name)); err != nil {
				return err
			}
			return fs.SkipDir
		case parent == "sha256":
			return disk.Link(target, path.Join(imageMount, name))
		case path.Ext(name) == ".db":
			content, err := os.ReadFile(filepath.Join(store, name))
			if err != nil {
				return err
			}
			return disk.Write(target, content, 0o600)
		}
		return nil
	})
}
