package images

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

func roundTrip(t *testing.T, image Image) v1.Image {
	t.Helper()
	archive := filepath.Join(t.TempDir(), "image.tar")
	if err := WriteFile(archive, image); err != nil {
		t.Fatal(err)
	}
	tag := name.MustParseReference("example.test/app:1").(name.Tag)
	read, err := tarball.ImageFromPath(archive, &tag)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestImageIDDependsOnContentAndNotOnOrder(t *testing.T) {
	id := func(files ...File) v1.Hash {
		hash, err := roundTrip(t, Image{Names: []string{"example.test/app:1"}, Files: files}).ConfigName()
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	a, b := File{Path: "/x/a", Content: []byte("a")}, File{Path: "/b", Link: "x/a"}
	if id(a, b) != id(b, a) {
		t.Error("the order of the files changed the ID")
	}
	if id(a, b) == id(File{Path: "/x/a", Content: []byte("other")}, b) {
		t.Error("other content gave the same ID")
	}
}

func TestWriteKeepsTheConfiguration(t *testing.T) {
	config, err := roundTrip(t, Image{
		Names: []string{"example.test/app:1"}, Platform: programs.Platform{OS: "linux", Arch: "arm64"},
		Files: []File{{Path: "/a"}}, Config: Config{Entrypoint: []string{"/a"}, StopSignal: "SIGRTMIN+3"},
	}).ConfigFile()
	if err != nil {
		t.Fatal(err)
	}
	if config.Architecture != "arm64" || config.Config.StopSignal != "SIGRTMIN+3" || !slices.Equal(config.Config.Entrypoint, []string{"/a"}) {
		t.Errorf("got %+v", config)
	}
}

func TestTarImpliesFoldersAndDefaultsModes(t *testing.T) {
	source := filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(source, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	archive := tar.NewReader(Tar(append(busyboxFiles(source, "busybox", "sh"),
		File{Path: "/tmp/note", Content: []byte("n")},
		File{Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777})))
	var got []string
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, header.FileInfo().Mode().String()+" "+header.Name)
	}
	want := []string{"drwxr-xr-x bin/", "-rwxr-xr-x bin/busybox", "Lrwxrwxrwx bin/sh", "dtrwxrwxrwx tmp/", "-rw-r--r-- tmp/note"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriteRefusesBadFiles(t *testing.T) {
	for _, file := range []File{{Path: "relative"}, {Path: "/a/../../b"}, {Path: "/"}, {Path: "/a", Source: "/no/such/file"}} {
		err := WriteFile(filepath.Join(t.TempDir(), "image.tar"), Image{Names: []string{"example.test/app:1"}, Files: []File{file}})
		if err == nil || !strings.Contains(err.Error(), file.Path) {
			t.Errorf("%+v: got %v", file, err)
		}
	}
}

func TestNameForMatchesWholeComponents(t *testing.T) {
	wanted := []string{"mirror.test:5000/etcd-helper:1", "mirror.test:5000/etcd:3.6.8-0"}
	if got, err := nameFor("etcd", wanted); err != nil || got != wanted[1] {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := nameFor("pause", wanted); err == nil {
		t.Error("a missing image was found")
	}
}

func TestExecutableBringsLoaderAndLibraries(t *testing.T) {
	if loader, _, err := linkage("/bin/sh"); err != nil || loader == "" {
		t.Skip("/bin/sh is not a dynamically linked ELF program here")
	}
	files, err := Executable("/bin/sh", "/sh")
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"/ld-", "/libc."} {
		if !slices.ContainsFunc(files, func(f File) bool { return strings.Contains(f.Path, part) }) {
			t.Errorf("no %s among %+v", part, files)
		}
	}
}
