package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)([-_.]\w+)*$`)

// writeLicences gathers the terms of each Debian package, and of each module that is linked into a program.
func writeLicences(ctx context.Context, folder, suite string, exported []programs.Built) error {
	settings, err := capture.Command(exec.CommandContext(ctx, "go", "env", "GOMODCACHE", "GOROOT"))
	if err != nil {
		return err
	}
	moduleCache, goRoot, _ := strings.Cut(settings, "\n")
	sources := map[string]string{"go": goRoot}
	binaries := []string{suite}
	var index strings.Builder
	for _, built := range exported {
		fmt.Fprintf(&index, "%s %s, %s\n", built.Name, built.Version, built.Origin)
		if built.Name.IsFromDebian() {
			sources[string(built.Name)] = filepath.Dir(built.Path)
		} else {
			binaries = append(binaries, built.Path)
		}
	}
	for _, binary := range binaries {
		modules, err := linkedModules(binary)
		if err != nil {
			return err
		}
		for _, name := range modules {
			sources[name] = filepath.Join(moduleCache, name)
		}
	}
	// Debian's copyright files refer to these, and do not repeat them.
	failures := []error{os.CopyFS(filepath.Join(folder, "common-licenses"), os.DirFS("/usr/share/common-licenses"))}
	for name, source := range sources {
		failures = append(failures, copyLicences(filepath.Join(folder, name), source))
	}
	return errors.Join(append(failures, os.WriteFile(filepath.Join(folder, "programs.txt"), []byte(index.String()), 0o644))...)
}

// linkedModules names them as the module cache does, and leaves out the suite's own.
func linkedModules(binary string) (names []string, err error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	for _, linked := range append(info.Deps, &info.Main) {
		if linked.Sum == "" && linked.Replace == nil {
			continue
		}
		path, err := module.EscapePath(linked.Path)
		if err != nil {
			return nil, err
		}
		version, err := module.EscapeVersion(linked.Version)
		if err != nil {
			return nil, err
		}
		names = append(names, path+"@"+version)
	}
	return names, nil
}

func copyLicences(target, source string) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	found := false
	for _, entry := range entries {
		if entry.IsDir() || !licenceName.MatchString(entry.Name()) {
			continue
		}
		if err := copyFile(filepath.Join(target, entry.Name()), filepath.Join(source, entry.Name()), 0o644); err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("%s has no licence file, so it cannot be shipped", source)
	}
	return nil
}
