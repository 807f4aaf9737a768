package imagearchive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func tarOf(g *WithT, name, content string) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	g.Expect(archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})).To(Succeed())
	g.Expect(io.WriteString(archive, content)).To(Equal(len(content)))
	g.Expect(archive.Close()).To(Succeed())
	return buffer.Bytes()
}

func read(t *testing.T, content []byte) ([]byte, error) {
	path := filepath.Join(t.TempDir(), "mine.tar")
	NewWithT(t).Expect(os.WriteFile(path, content, 0o644)).To(Succeed())
	archive, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	return io.ReadAll(archive)
}

func TestANamedImageIsReadWholeAndUncompressed(t *testing.T) {
	g := NewWithT(t)
	for _, plain := range [][]byte{
		tarOf(g, "manifest.json", `[{"RepoTags": ["mine:dev"]}]`),
		tarOf(g, "./index.json", `{"manifests": [{"annotations": {"io.containerd.image.name": "docker.io/library/mine:dev"}}]}`),
		tarOf(g, "index.json", `{"manifests": [{"annotations": {"org.opencontainers.image.ref.name": "example.com/mine:dev"}}]}`),
	} {
		var compressed bytes.Buffer
		packer := gzip.NewWriter(&compressed)
		g.Expect(packer.Write(plain)).To(Equal(len(plain)))
		g.Expect(packer.Close()).To(Succeed())
		g.Expect(read(t, plain)).To(Equal(plain))
		g.Expect(read(t, compressed.Bytes())).To(Equal(plain))
	}
}

func TestABadArchiveIsNamedWithItsFault(t *testing.T) {
	g := NewWithT(t)
	for _, bad := range []struct {
		content []byte
		want    string
	}{
		{nil, "no manifest.json"},
		{bytes.Repeat([]byte("text"), 200), "invalid tar header"},
		{tarOf(g, "etc/passwd", "root"), "no manifest.json"},
		{tarOf(g, "layer.tar", string(make([]byte, 2000)))[:1000], "unexpected EOF"},
		{tarOf(g, "manifest.json", "{"), "reading its manifest.json"},
		{tarOf(g, "manifest.json", `[{"RepoTags": null}]`), "no names"},
		{tarOf(g, "index.json", `{"manifests": [{"annotations": {"org.opencontainers.image.ref.name": "dev"}}]}`), "no names"},
	} {
		_, err := read(t, bad.content)
		g.Expect(err).To(MatchError(And(ContainSubstring("mine.tar"), ContainSubstring(bad.want))))
	}
}
