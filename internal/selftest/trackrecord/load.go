package trackrecord

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

// Load reads and checks the entries in dir whose names match focus. Its error lists every mistake.
func Load(dir string, focus *regexp.Regexp) ([]Entry, error) {
	names, err := folderNames(dir)
	if err != nil {
		return nil, err
	}
	if idle := pattern.IdleAlternatives(focus.String(), names); len(idle) > 0 {
		return nil, fmt.Errorf("the focus %q matches no folder in %s", strings.Join(idle, "|"), dir)
	}

	var entries []Entry
	var mistakes []error
	for _, name := range names {
		if !focus.MatchString(name) {
			continue
		}
		entry, err := read(filepath.Join(dir, name))
		if err != nil {
			mistakes = append(mistakes, err)
			continue
		}
		mistakes = append(mistakes, entry.check(entries), entry.checkConfig())
		entries = append(entries, entry)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return entries, nil
}

func folderNames(dir string) (names []string, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("listing the entries: %w", err)
	}
	for _, file := range files {
		if file.IsDir() && file.Name() != toolsFolder {
			names = append(names, file.Name())
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no entries", dir)
	}
	return names, nil
}

func read(dir string) (Entry, error) {
	path := filepath.Join(dir, entryFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Name: filepath.Base(dir), Dir: dir, Tries: 1}
	if err := yaml.UnmarshalStrict(content, &entry); err != nil {
		return Entry{}, fmt.Errorf("%s: %w", path, err)
	}
	return entry, nil
}
