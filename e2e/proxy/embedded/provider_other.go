//go:build !linux

package embedded

import (
	"context"
	"errors"
	"runtime"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

var errNotLinux = errors.New("it needs Linux, and this is " + runtime.GOOS + "; start Docker and use config/kind.yaml")

type provider struct {
	options provision.Options
	workers int
}

func (*provider) Check(context.Context) error { return errNotLinux }

func (*provider) Start(context.Context, []proxy.Capability) ([]byte, error) { return nil, errNotLinux }

func (*provider) Connect(context.Context, []byte) (proxy.Cluster, error) { return nil, errNotLinux }

func (*provider) Stop(context.Context) error { return nil }

func (*provider) Up(context.Context) (string, error) { return "", errNotLinux }

func (*provider) Down(context.Context) error { return nil }
