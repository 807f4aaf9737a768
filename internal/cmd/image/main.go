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

	image := images.Image{
		Names: []string{*name}, Platform: programs.Platform{OS: "linux", Arch: *arch},
		Files: []images.File{{Path: suitePath, Source: *suite}, {Path: "/tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777}},
		Config: images.Config{
			Entrypoint: []string{suitePath},
			Env:        []string{images.DefaultPath, "HOME=/tmp", programs.PrebuiltVariable + "=" + programsDir},
			User:       "65532:65532",
			WorkingDir: "/tmp",
		},
	}
	if err := writeWithProbes(*output, image, strings.Fields(*nodeArchs)); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Printf("Wrote the image %s to %s\n", *name, *output)
}

// writeWithProbes adds the probes because the image has no Go toolchain with which to build them later.
func writeWithProbes(output string, image images.Image, nodeArchs []string) error {
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	for _, arch := range nodeArchs {
		platform := programs.Platform{OS: "linux", Arch: arch}
		probe, err := store.Get(context.Background(), programs.Probe, platform)
		if err != nil {
			return err
		}
		image.Files = append(image.Files, images.File{Path: path.Join(programsDir, platform.String(), string(probe.Name)), Source: probe.Path})
	}
	return images.WriteFile(output, image)
}
