// The launcher starts envtest, and stops it in one of the ways that suites do.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

var (
	alwaysStop    = flag.Bool("always-stop", true, "stop envtest even if it has not started")
	checkPrograms = flag.Bool("check-programs", false, "look for etcd and kube-apiserver before the start")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	stopping, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()

	environment := &envtest.Environment{}
	err := start(environment)
	if err == nil {
		fmt.Println("ready")
		<-stopping.Done()
	}
	if err == nil || *alwaysStop {
		err = errors.Join(err, environment.Stop())
	}
	return err
}

func start(environment *envtest.Environment) error {
	if *checkPrograms {
		environment.ControlPlane.Etcd = &envtest.Etcd{}
		for _, program := range []string{"etcd", "kube-apiserver"} {
			if _, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), program)); err != nil {
				return err
			}
		}
	}
	_, err := environment.Start()
	return err
}
