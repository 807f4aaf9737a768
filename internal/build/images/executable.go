package images

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"slices"
)

// Executable lists the files that let a Linux program run at path in an image
// that has nothing else: the program and, if it is dynamically linked, this
// machine's loader and libraries. Some builds need a loader and no library.
func Executable(source, path string) ([]File, error) {
	files := []File{{Path: path, Source: source}}
	loader, wanted, err := linkage(source)
	if err != nil || loader == "" {
		return files, err
	}
	resolved, err := filepath.EvalSymlinks(loader)
	if err != nil {
		return nil, fmt.Errorf("%s needs a loader that this machine lacks; build it with CGO_ENABLED=0: %w", source, err)
	}
	files = append(files, File{Path: loader, Source: resolved})

	// The folder that holds a loader is among those that it searches.
	for next := 0; next < len(wanted); next++ {
		library := filepath.Join(filepath.Dir(resolved), wanted[next])
		_, further, err := linkage(library)
		if err != nil {
			return nil, fmt.Errorf("%s needs a library that this machine lacks; build it with CGO_ENABLED=0: %w", source, err)
		}
		files = append(files, File{Path: filepath.ToSlash(library), Source: library})
		for _, name := range further {
			if !slices.Contains(wanted, name) {
				wanted = append(wanted, name)
			}
		}
	}
	return files, nil
}

// linkage reads which loader and libraries an ELF file asks for.
func linkage(path string) (loader string, libraries []string, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return "", nil, fmt.Errorf("reading %s as a Linux program: %w", path, err)
	}
	defer func() { _ = file.Close() }()
	needsLibraries := false
	for _, segment := range file.Progs {
		switch segment.Type {
		case elf.PT_INTERP:
			var name []byte
			name, err = io.ReadAll(segment.Open())
			loader = string(bytes.TrimRight(name, "\x00"))
		case elf.PT_DYNAMIC:
			entries := make([]elf.Dyn64, segment.Filesz/uint64(binary.Size(elf.Dyn64{})))
			err = binary.Read(segment.Open(), file.ByteOrder, entries)
			needsLibraries = slices.ContainsFunc(entries, func(entry elf.Dyn64) bool { return elf.DynTag(entry.Tag) == elf.DT_NEEDED })
		}
		if err != nil {
			return "", nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	// Their names come from the section table, which patchelf breaks in some Go programs that need none.
	if needsLibraries {
		if libraries, err = file.ImportedLibraries(); err != nil {
			return "", nil, fmt.Errorf("reading which libraries %s needs: %w", path, err)
		}
	}
	return loader, libraries, nil
}
