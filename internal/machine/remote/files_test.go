package remote_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
)

func TestTheProbeKnowsTheToolDir(t *testing.T) {
	NewWithT(t).Expect(probe.ToolDir).To(Equal(proxy.ToolDir))
}

func TestAttachingAtOnceLeavesOneWorkingProbe(t *testing.T) {
	g, machine, store := NewWithT(t), remotetest.NewMachine(t), remotetest.Store(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			host, err := remote.Attach(t.Context(), machine, store)
			if err == nil {
				_, err = host.Do(t.Context(), "true")
			}
			return err
		})
	}
	g.Expect(group.Wait()).To(Succeed())
	g.Expect(machine.Attach(t).Do(t.Context(), "sh", "-c", "cd "+proxy.ToolDir+"/*/ && ls")).To(BeEquivalentTo("aftermath-probe\n"))
}

func TestPutDirKeepsLinksAndMakesScriptsRunnable(t *testing.T) {
	g, ctx, host := setUp(t)
	g.Expect(host.PutDir(ctx, fstest.MapFS{
		"start.sh":      {Data: []byte("#!/bin/sh\ncat link\n"), Mode: 0o444},
		"sub/odd\nname": {Data: []byte("content"), Mode: 0o600},
		"link":          {Data: []byte("sub/odd\nname"), Mode: fs.ModeSymlink},
	}, "/srv/subject")).To(Succeed())
	g.Expect(host.Run(ctx, remote.Command{Args: []string{"./start.sh"}, Dir: "/srv/subject"})).To(HaveField("Output", []byte("content")))
	g.Expect(host.ReadFile(ctx, "/srv/subject/absent")).Error().To(MatchError(fs.ErrNotExist))
}

func TestRemoveNeverDeletesAcrossAMount(t *testing.T) {
	g, ctx, host := setUp(t)
	g.Expect(host.Do(ctx, "sh", "-ec", `mkdir -p /tmp/precious /tmp/pod/volume; echo data > /tmp/precious/file
		mount --bind /tmp/precious /tmp/pod/volume; mount --bind /tmp/precious /tmp/pod/volume`)).Error().NotTo(HaveOccurred())

	release, err := host.Hold(ctx, "/tmp/pod/volume/file")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(host.Remove(ctx, "/tmp/pod")).To(MatchError(ContainSubstring("busy")))

	g.Expect(release(ctx)).To(Succeed())
	g.Expect(release(ctx)).To(Succeed())
	g.Expect(host.Remove(ctx, "/tmp/pod")).To(Succeed())
	g.Expect(host.Remove(ctx, "/tmp/pod/volume")).To(Succeed())
	g.Expect(host.Do(ctx, "sh", "-c", "ls /tmp; cat /tmp/precious/file")).To(BeEquivalentTo("precious\ndata\n"))

	_, err = host.Hold(ctx, "/tmp/absent")
	g.Expect(err).To(MatchError(ContainSubstring("no such file")))
}

// As in a probe pod, commands arrive in a mount namespace that has other
// folders than the machine, and the only copy of the probe.
func TestFromAPodTheMachineIsSeenAndNotThePod(t *testing.T) {
	g, ctx, machine := NewWithT(t), t.Context(), remotetest.NewMachine(t)
	g.Expect(machine.Exec(ctx, proxy.Command{Args: []string{"sh", "-ec", `
		mkdir -p /opt/aftermath /run/real /run/pod-tools; echo node > /run/real/file; ln -s /run/real /tmp/link`}})).To(Succeed())
	machine.Wrapper = []string{"unshare", "--mount", "sh", "-ec",
		`mount --bind /run/pod-tools /opt/aftermath; mount -t tmpfs pod /run/real; exec "$@"`, "sh"}
	host := machine.Attach(t)

	g.Expect(host.Do(ctx, "cat", "/tmp/link/file")).To(BeEquivalentTo("node\n"))
	g.Expect(host.ReadFile(ctx, "/tmp/link/file")).To(BeEquivalentTo("node\n"))
	process := start(ctx, g, host, "cat /tmp/link/file")
	g.Expect(process.Wait(ctx)).To(Equal(remote.Exit{}))
	g.Expect(process.Output(ctx)).To(BeEquivalentTo("node\n"))
	release, err := host.Hold(ctx, "/tmp/link/file")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(release(ctx)).To(Succeed())

	snapshot, err := host.Snapshot(ctx, residue.Options{Folders: []residue.Folder{{Path: "/tmp/link"}}})
	g.Expect(snapshot, err).To(residue.HaveResidue(residue.File, `^/tmp/link/file \(5 bytes\)`))
	g.Expect(snapshot).NotTo(residue.HaveResidue(residue.Mount, `^/run/real`))
}
