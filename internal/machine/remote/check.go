package remote

import (
	"bufio"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// CheckDir finds what would keep PutDir from copying a folder, or a command
// from starting in it. It needs no machine.
func CheckDir(files fs.FS, commands ...[]string) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case entry.Type() == fs.ModeSymlink:
			// An absolute link may be meant for the machine.
			target, err := fs.ReadLink(files, name)
			if err == nil && !path.IsAbs(target) && !filepath.IsLocal(path.Join(path.Dir(name), target)) {
				return fmt.Errorf("%s links to %s, which is not copied to the machine; put the file itself there", name, target)
			}
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is no folder, file or symbolic link; take it out", name)
		case slices.ContainsFunc(commands, func(command []string) bool {
			return len(command) > 0 && strings.Contains(command[0], "/") && path.Clean(command[0]) == name
		}):
			return checkProgram(files, name)
		default:
			return nil
		}
	})
}

func checkProgram(files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, _ := bufio.NewReader(file).Peek(256)
	firstLine, _, _ := strings.Cut(string(start), "\n")
	switch {
	case strings.HasPrefix(firstLine, "\x7fELF"):
		return nil
	case !strings.HasPrefix(firstLine, "#!"):
		return fmt.Errorf("%s is no Linux program and does not begin with #!; add that line, or build it for Linux", name)
	case strings.HasSuffix(firstLine, "\r"):
		return fmt.Errorf("%s has CRLF line ends, with which Linux cannot run it; save it with LF", name)
	default:
		return nil
	}
}
