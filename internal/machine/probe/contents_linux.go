package probe

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// maxText is the size up to which a text file is compared line by line.
const maxText = 64 << 10

// pemBlock counts as one line, since its length varies by chance with a key or a signature.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----`)

// Contents sums up regular files, without giving away what they hold. One that has gone is left out.
func Contents(_ context.Context, paths []string) (map[string]Content, error) {
	contents := map[string]Content{}
	return contents, InRoot(func() error {
		written := openForWriting()
		for _, path := range paths {
			content, err := contentOf(path, written)
			if err == nil {
				contents[path] = content
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

func openForWriting() map[string]bool {
	written := map[string]bool{}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		// The link's own mode says how the file was opened.
		if link, err := os.Lstat(descriptor); err == nil && link.Mode()&0o200 != 0 {
			target, _ := os.Readlink(descriptor) // It may have been closed since.
			written[target] = true
		}
	}
	return written
}

func contentOf(path string, written map[string]bool) (Content, error) {
	if written[path] {
		return Content{InUse: true}, nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return Content{}, err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, maxText+1))
	if err != nil {
		return Content{}, err
	}
	if len(start) > maxText || !utf8.Valid(start) || bytes.ContainsRune(start, 0) {
		sum := sha256.New()
		_, err := io.Copy(sum, io.MultiReader(bytes.NewReader(start), file))
		return Content{Hash: fmt.Sprintf("%.8x", sum.Sum(nil))}, err
	}
	var content Content
	oneLine := func(block []byte) []byte { return bytes.ReplaceAll(block, []byte("\n"), nil) }
	for line := range bytes.Lines(pemBlock.ReplaceAllFunc(start, oneLine)) {
		content.Lines = append(content.Lines, fmt.Sprintf("%.8x", sha256.Sum256(line)))
	}
	return content, nil
}
