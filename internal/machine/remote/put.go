package remote

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// tidyLimit bounds the undoing of a step that failed.
const tidyLimit = 30 * time.Second

// install reads a program into $2 and renames it to $3, so that no caller ever
// runs half of one. A stream that breaks can look like one that ended, hence $4.
const install = `mkdir -p "$1" && chmod 755 "$1" && cat > "$2" && chmod 755 "$2" || exit
if command -v wc > /dev/null && [ "$(wc -c < "$2")" -ne "$4" ]; then echo "the stream was cut short" >&2; exit 1; fi
mv -f "$2" "$3"`

// PutProgram obtains a program for the machine's platform, and puts it under
// proxy.ToolDir unless it is there already. It returns its path there.
func (h *Host) PutProgram(ctx context.Context, program programs.Program) (string, error) {
	built, err := h.store.Get(ctx, program, programs.Platform(h.Machine.Platform()))
	if err != nil {
		return "", err
	}
	target := path.Join(proxy.ToolDir, built.SHA256[:16], string(program))
	err = h.exec(ctx, []string{"sh", "-c", `test -x "$1"`, "sh", target}, nil, nil)
	if _, absent := errors.AsType[*proxy.ExitError](err); absent {
		err = h.stream(ctx, built.Path, target)
	}
	if err != nil {
		return "", fmt.Errorf("putting %s on %s: %w", program, h.Machine.Name(), err)
	}
	return target, nil
}

func (h *Host) stream(ctx context.Context, source, target string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := strconv.FormatInt(info.Size(), 10)
	// Wrapped, so that no provider hands the machine a descriptor of the cache.
	return h.exec(ctx, []string{"sh", "-c", install, "sh", path.Dir(target), target + "." + rand.Text(), target, size}, bufio.NewReader(file), nil)
}

// PutDir copies folders, files and symbolic links to a folder on the machine.
// Scripts and Linux programs become executable, since embed.FS and Windows keep no modes.
func (h *Host) PutDir(ctx context.Context, files fs.FS, dir string) error {
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := pack(writer, files)
		_ = writer.CloseWithError(err)
		packed <- err
	}()
	err := h.exec(ctx, h.ProbeArgs("unpack", dir), reader, nil)
	_ = reader.Close()
	if packErr := <-packed; packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
		err = packErr
	}
	if err != nil {
		return fmt.Errorf("copying files to %s on %s: %w", dir, h.Machine.Name(), err)
	}
	return nil
}

func pack(out io.Writer, files fs.FS) error {
	archive := tar.NewWriter(out)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/"})
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(files, name)
			if err != nil {
				return err
			}
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target})
		case entry.Type().IsRegular():
			return packFile(archive, files, name)
		default:
			return fmt.Errorf("%s is no folder, file or symbolic link; take it out of the folder", name)
		}
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func packFile(archive *tar.Writer, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content := bufio.NewReader(file)
	mode := info.Mode().Perm() | 0o200
	if start, _ := content.Peek(4); string(start) == "\x7fELF" || len(start) >= 2 && string(start[:2]) == "#!" {
		mode |= 0o111
	}
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(mode), Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return err
}
