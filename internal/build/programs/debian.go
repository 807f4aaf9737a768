package programs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const copyrightFile = "copyright"

// IsFromDebian says that a program comes from a package, whose copyright file then lies beside it.
func (p Program) IsFromDebian() bool { return recipes[p].debianPackage != "" }

// fetchDebian takes a program out of its package without installing it. It keeps
// package lists of its own, so it needs no root and changes nothing in apt's state.
func (s *Store) fetchDebian(ctx context.Context, program Program, pkg string) (Built, error) {
	const versionFile = "version"
	dir, files, err := s.entry(ctx, string(program), []string{pkg, Host().String(), copyrightFile}, func(dir string) error {
		defer s.announce("Fetching " + pkg + " with apt-get")()
		work := filepath.Join(dir, "work")
		defer func() { _ = os.RemoveAll(work) }()
		archive, err := downloadPackage(ctx, work, pkg)
		if err != nil {
			return fmt.Errorf("%w\nwith no access to the package archive, put %s in the folder that kubernetes.binaries names", err, program)
		}
		version, err := run(exec.CommandContext(ctx, "dpkg-deb", "--field", archive, "Version"))
		if err != nil {
			return err
		}
		root := filepath.Join(work, "root")
		if _, err := run(exec.CommandContext(ctx, "dpkg-deb", "--extract", archive, root)); err != nil {
			return err
		}
		// Only a release needs this, and says so if it is missing.
		_ = os.Rename(filepath.Join(root, "usr/share/doc", pkg, copyrightFile), filepath.Join(dir, copyrightFile))
		for _, folder := range []string{"usr/sbin", "usr/bin", "bin"} {
			path := filepath.Join(root, folder, string(program))
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				if err := os.Rename(path, filepath.Join(dir, string(program))); err != nil {
					return err
				}
				return os.WriteFile(filepath.Join(dir, versionFile), []byte(version), 0o644)
			}
		}
		return fmt.Errorf("package %s has no program %s", pkg, program)
	})
	if err != nil {
		return Built{}, err
	}
	version, err := os.ReadFile(filepath.Join(dir, versionFile))
	return Built{
		Name: program, Path: filepath.Join(dir, string(program)), Version: string(version),
		Origin: "apt package " + pkg, SHA256: files[string(program)].SHA256,
	}, err
}

func downloadPackage(ctx context.Context, work, pkg string) (string, error) {
	for _, folder := range []string{"lists/partial", "cache/archives/partial"} {
		if err := os.MkdirAll(filepath.Join(work, folder), 0o755); err != nil {
			return "", err
		}
	}
	options := []string{
		"-o", "Dir::State::lists=" + filepath.Join(work, "lists"),
		"-o", "Dir::Cache=" + filepath.Join(work, "cache"),
		"-o", "Acquire::Languages=none",
	}
	// A broken third-party source fails the update, and need not fail the download.
	_, updateErr := run(exec.CommandContext(ctx, "apt-get", append(options, "update")...))
	download := exec.CommandContext(ctx, "apt-get", append(options, "download", pkg)...)
	download.Dir = work
	if _, err := run(download); err != nil {
		return "", errors.Join(updateErr, err)
	}
	archives, err := fs.Glob(os.DirFS(work), "*.deb")
	if err != nil || len(archives) != 1 {
		return "", fmt.Errorf("apt-get download %s left %d packages, not one", pkg, len(archives))
	}
	return filepath.Join(work, archives[0]), nil
}
