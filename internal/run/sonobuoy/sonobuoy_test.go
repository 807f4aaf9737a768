package sonobuoy

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

func TestARunThatCouldNotStartStillHandsAResultOver(t *testing.T) {
	g := NewWithT(t)
	results := t.TempDir()
	g.Expect(Finish(results, Artifacts(results), errors.New("there is no kubeconfig"))).To(Succeed())

	named, err := os.ReadFile(filepath.Join(results, "done"))
	g.Expect(err).NotTo(HaveOccurred())
	file, err := os.Open(string(named))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	g.Expect(err).NotTo(HaveOccurred())
	archive := tar.NewReader(unpacked)
	g.Expect(archive.Next()).To(HaveField("Name", report.JUnitFile))
	g.Expect(io.ReadAll(archive)).To(MatchRegexp(`<error message="there is no kubeconfig"`))
}
