package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// File is an entry of an image, owned by root. Set at most one of Source,
// Content and Link. Parent folders are implied.
type File struct {
	// Path is absolute.
	Path string
	// Source is a file on this machine to copy.
	Source  string
	Content []byte
	// Link is the target of a symbolic link.
	Link string
	// Mode defaults to 0o755 for a Source and to 0o644 for Content. With
	// fs.ModeDir it makes a folder.
	Mode fs.FileMode
}

// Tar streams the files as a tar archive, with fixed times and in a fixed
// order. Of two files with one path, the later wins.
func Tar(files []File) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(writeTar(writer, files)) }()
	return reader
}

func writeTar(w io.Writer, files []File) error {
	byPath := map[string]File{}
	for _, file := range files {
		if !path.IsAbs(file.Path) || file.Path != path.Clean(file.Path) || file.Path == "/" {
			return fmt.Errorf("%q is not a clean absolute path beneath /", file.Path)
		}
		byPath[file.Path] = file
		for parent := path.Dir(file.Path); parent != "/"; parent = path.Dir(parent) {
			if _, listed := byPath[parent]; !listed {
				byPath[parent] = File{Path: parent, Mode: fs.ModeDir | 0o755}
			}
		}
	}
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		if err := byPath[name].writeTo(archive); err != nil {
			return fmt.Errorf("adding %s: %w", name, err)
		}
	}
	return archive.Close()
}

func (f File) writeTo(archive *tar.Writer) error {
	header := &tar.Header{Name: f.Path[1:], Mode: int64(f.Mode.Perm()), ModTime: time.Unix(0, 0)}
	if f.Mode&fs.ModeSticky != 0 {
		header.Mode |= 0o1000
	}
	var content io.Reader = bytes.NewReader(f.Content)
	switch {
	case f.Mode.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
	case f.Link != "":
		header.Typeflag, header.Linkname, header.Mode = tar.TypeSymlink, f.Link, 0o777
	case f.Source != "":
		source, err := os.Open(f.Source)
		if err != nil {
			return err
		}
		defer func() { _ = source.Close() }()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		content, header.Size, header.Mode = source, info.Size(), cmp.Or(header.Mode, 0o755)
	default:
		header.Size, header.Mode = int64(len(f.Content)), cmp.Or(header.Mode, 0o644)
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}
