package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// Say writes a line for the person who is waiting, if there is one.
func (o Options) Say(format string, args ...any) {
	if o.Progress != nil {
		_, _ = fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// SaveFile writes a file, without its secrets, to a path within the artifacts folder.
func (o Options) SaveFile(name string, content []byte) error {
	path := filepath.Join(o.Artifacts, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, redact.Bytes(content), 0o644))
}

// Undo gives back something that was obtained half-way, even if ctx has ended.
// It returns the cause, with any error of its own.
func Undo(ctx context.Context, limit time.Duration, cause error, release func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	return errors.Join(cause, release(ctx))
}

// OwnApprover reports whether a cluster that the suite makes has Kubernetes'
// approver of kubelet certificates off.
func (o Options) OwnApprover() bool { return o.Config.Rotation.Reaper != config.ReaperNone }

// SupportedIfMade is proxy.Cluster's Supports for a cluster that the suite made.
func (o Options) SupportedIfMade(capability proxy.Capability) error {
	switch capability {
	case proxy.NodeAccess, proxy.Scratch, proxy.Kubeadm, proxy.OwnNode, proxy.Replace, proxy.Reboot, proxy.InstanceID,
		proxy.ClusterAPI, proxy.InMemoryMachines, proxy.ControllerRestart:
		return nil
	case proxy.PowerCut:
		return &proxy.Unsupported{Capability: capability, Reason: "its machines have no disks of their own; use the embedded provider"}
	case proxy.LoopDevices:
		return &proxy.Unsupported{Capability: capability, Reason: "its nodes' loop devices would stay on your machine; use the embedded provider"}
	case proxy.Peers:
		return &proxy.Unsupported{Capability: capability, Reason: "its scratch machines cannot reach each other; use the embedded provider"}
	case proxy.Upgrade:
		return &proxy.Unsupported{Capability: capability, Reason: "its machines have one release of Kubernetes; use the embedded provider"}
	case proxy.OwnApprover:
		if o.OwnApprover() {
			return nil
		}
		return &proxy.Unsupported{Capability: capability, Reason: "Kubernetes' own approver is on; set rotation.reaper to reference"}
	}
	return &proxy.Unsupported{Capability: capability, Reason: "the provider does not know it"}
}
