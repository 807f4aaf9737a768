// Command dist writes the release archive, which runs with no Go, apt or
// network. "make dist" runs it in the checkout.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// pack runs in the output folder, on the folder $1. It takes the examples from
// git's list, so that what was built among them stays out.
// A window of 2^27 is the largest that zstd unpacks with no flag.
const pack = `set -o pipefail
git -C "$2" ls-files -z LICENSE README.md action.yml config docs examples | tar -C "$2" --null -T - -cf - | tar -C "$1" -xf -
(cd "$1" && find . -type f ! -name SHA256SUMS -print0 | sort -z | xargs -0 sha256sum >SHA256SUMS)
tar --sort=name --owner=0 --group=0 --mode=go+rX,go-w -I 'zstd -12 --long=27 -T0' -cf "$1.tar.zst" "$1"`

func main() {
	suite := flag.String("suite", "", "the aftermath binary, built for this machine")
	output := flag.String("output", "", "the folder to write the archive to")
	version := flag.String("version", "", "the version in the archive's name")
	flag.Parse()

	archive, err := writeArchive(context.Background(), *suite, *version, *output)
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
	fmt.Println("Wrote", archive)
}

func writeArchive(ctx context.Context, suite, version, output string) (string, error) {
	if programs.Host() != programs.Linux() {
		return "", fmt.Errorf("this machine is %s; make the archive on Linux, on the architecture that it is for", programs.Host())
	}
	name := fmt.Sprintf("aftermath-%s-%s", version, programs.Host())
	folder := filepath.Join(output, name)
	if err := os.RemoveAll(folder); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := fill(ctx, folder, suite); err != nil {
		return "", err
	}

	checkout, err := os.Getwd()
	if err != nil {
		return "", err
	}
	fmt.Println("Compressing, which takes a minute or two.")
	command := exec.CommandContext(ctx, "bash", "-ec", pack, "pack", name, checkout)
	command.Dir = output
	_, err = capture.Command(command)
	return folder + ".tar.zst", err
}

func fill(ctx context.Context, folder, suite string) error {
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	exported, err := store.Export(ctx, filepath.Join(folder, programs.PrebuiltFolder))
	if err != nil {
		return err
	}
	if err := copyFile(filepath.Join(folder, "aftermath"), suite, 0o755); err != nil {
		return err
	}
	return writeLicences(ctx, filepath.Join(folder, "licences"), suite, exported)
}

func copyFile(target, source string, mode os.FileMode) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(target, content, mode)
}
