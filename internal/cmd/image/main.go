// Command image packs the suite into a container image archive, with no
// Dockerfile, engine or base image. "make image" runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

const (
	suitePath   = "/aftermath"
	programsDir = "/programs"
)

func main() {
	suite := flag.String("suite", "", "the aftermath binary, built for Linux without cgo")
	arch := flag.String("arch", runtime.GOARCH, "that binary's architecture")
	nodeArchs := flag.String("node-archs", runtime.GOARCH, "the architectures of the nodes to look at, separated by spaces")
	name := flag.String("name", "", "the image's name and tag")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()

	image, err := describe(context.Background(), *suite, strings.Fields(*nodeArchs))
	if err == nil {
		image.Names, image.Platform = []string{*name}, programs.Platform{OS: "linux", Arch: *arch}
		err = images.WriteFile(*output, image)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Printf("Wrote the image %s to %s\n", *name, *output)
}

func describe(ctx context.Context, suite string, nodeArchs []string) (images.Image, error) {
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	if err != nil {
		return images.Image{}, err
	}
	files := []images.File{{Path: suitePath, Source: suite}, {Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777}}
	// The image has no Go toolchain with which to build the probe later.
	for _, arch := range nodeArchs {
		platform := programs.Platform{OS: "linux", Arch: arch}
		probe, err := store.Get(ctx, programs.Probe, platform)
		if err != nil {
			return images.Image{}, err
		}
		files = append(files, images.File{Path: path.Join(programsDir, platform.String(), string(probe.Name)), Source: probe.Path})
	}
	return images.Image{
		Files:      files,
		Entrypoint: []string{suitePath},
		Env:        []string{images.DefaultPath, "HOME=/tmp", programs.PrebuiltVariable + "=" + programsDir},
		User:       "65532:65532",
		WorkingDir: "/tmp",
	}, nil
}
