package remote_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

func TestTheSuitesOwnDoingsAreNoResidue(t *testing.T) {
	g, ctx, host := setUp(t)
	before, err := host.Snapshot(ctx, residue.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(start(ctx, g, host, "echo output").Wait(ctx)).To(Equal(remote.Exit{}))
	g.Expect(host.Hold(ctx, "/etc/passwd")).Error().NotTo(HaveOccurred())
	after, err := host.Snapshot(ctx, residue.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(residue.Diff(before, after)).To(residue.BeClean())
}

func TestOddBytesSurviveTheRoundTrip(t *testing.T) {
	g, ctx, host := setUp(t)
	const name = "/tmp/a\n\xff<b>"
	g.Expect(host.WriteFile(ctx, name, nil, 0o600)).To(Succeed())
	g.Expect(host.Snapshot(ctx, residue.Options{})).To(HaveField("Files", ContainElement(HaveField("Path", name))))
}
