// The launcher uses envtest as a suite does whose teardown calls Stop however far
// its set-up got. Entries build it against old releases, so it imports nothing else.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func main() {
	environment := &envtest.Environment{ControlPlane: envtest.ControlPlane{Etcd: &envtest.Etcd{}}}
	if err := errors.Join(serve(environment), environment.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func serve(environment *envtest.Environment) error {
	stopping, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()

	if _, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-apiserver")); err != nil {
		return err
	}
	if _, err := environment.Start(); err != nil {
		return err
	}
	fmt.Println("ready")
	<-stopping.Done()
	return nil
}
