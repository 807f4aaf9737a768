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

func TestEveryKindSurvivesTheRoundTrip(t *testing.T) {
	g, ctx, host := setUp(t)
	options := residue.Options{Kinds: residue.AllKinds(), Contents: true}
	before, err := host.Snapshot(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(host.Do(ctx, "sh", "-ec", "ip address add 192.0.2.7/32 dev lo; rm /usr/bin/yes")).Error().NotTo(HaveOccurred())
	after, err := host.Snapshot(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(residue.Diff(before, after).Items()).To(ConsistOf(HaveField("Description", "192.0.2.7/32 on lo")))
	g.Expect(residue.Damage(before, after)).To(ConsistOf(HaveField("Path", "/usr/bin/yes")))
}

func TestOddBytesSurviveTheRoundTrip(t *testing.T) {
	g, ctx, host := setUp(t)
	const name = "/tmp/a\n\xff<b>"
	g.Expect(host.WriteFile(ctx, name, nil, 0o600)).To(Succeed())
	g.Expect(host.Snapshot(ctx, residue.Options{})).To(HaveField("Files", ContainElement(HaveField("Path", name))))
}
