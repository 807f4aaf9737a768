package existing

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
)

const (
	// cloudRole makes the test binary a user's replace or reboot command.
	cloudRole = "cloud-command"
	// renamed tells a machine's two possible names apart.
	renamed = "-b"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != cloudRole {
		os.Exit(m.Run())
	}
	if err := callCloud(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func callCloud(address string) error {
	response, err := http.PostForm(address, url.Values{"node": {os.Getenv("NODE_NAME")}, "wanted": {os.Getenv("WANTED_NODE_NAME")}})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	_, err = os.Stdout.Write(body)
	return err
}

// disposableName is that of the cluster's one disposable node, until it is renamed.
func (s *userCluster) disposableName() string { return s.options.RunID }

// addDisposableNode adds a tainted node whose machine the returned config can
// really reboot and replace.
func (s *userCluster) addDisposableNode(requestsCertificate bool) (proxy.Node, *config.Config) {
	name := s.disposableName()
	node, err := s.Claim(s.t.Context(), proxy.ClaimOptions{Name: name, RequestsCertificate: requestsCertificate})
	s.Expect(err).NotTo(HaveOccurred())

	cloud := http.NewServeMux()
	serve := func(path string, act func(ctx context.Context, wanted string) error) {
		cloud.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if asked := r.FormValue("node"); asked != node.Name() {
				s.t.Errorf("the suite asked for %s of %q, which is not disposable", path, asked)
				http.NotFound(w, r)
			} else if err := act(r.Context(), r.FormValue("wanted")); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			} else {
				_, _ = fmt.Fprintf(w, "NODE_NAME=%s\n", node.Name())
			}
		})
	}
	serve("/reboot", func(ctx context.Context, _ string) error { return node.Reboot(ctx, proxy.RebootOptions{}) })
	serve("/replace", func(ctx context.Context, wanted string) error {
		// The other of its two names, so that the selector still matches.
		if wanted != "" {
			if wanted = name; !strings.HasSuffix(node.Name(), renamed) {
				wanted += renamed
			}
		}
		return node.Replace(ctx, proxy.ReplaceOptions{Name: wanted})
	})
	server := httptest.NewServer(cloud)
	s.t.Cleanup(server.Close)

	self, err := os.Executable()
	s.Expect(err).NotTo(HaveOccurred())
	cfg := s.settings()
	cfg.Existing.NodeSelector = hostnames(ordinaryNode, name, name+renamed)
	cfg.Existing.DisposableNodes = hostnames(name, name+renamed)
	cfg.Existing.Reboot = []string{self, cloudRole, server.URL + "/reboot"}
	cfg.Existing.Replace = []string{self, cloudRole, server.URL + "/replace"}
	cfg.Existing.InstanceID = s.InstanceIDCommand()
	return node, cfg
}

// addScratchImage gives a node the locally made node image, and names it in the config.
func (s *userCluster) addScratchImage(node proxy.Node, cfg *config.Config) {
	image, err := nodeimage.Build(s.t.Context(), s.options.Programs, os.Stderr)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(importImage(s.t.Context(), node, image.Archive)).To(Succeed())
	cfg.Existing.ScratchImage = image.Name
}

// addClusterAPI installs Cluster API, and names a template for it in the config.
func (s *userCluster) addClusterAPI(cfg *config.Config) {
	_, err := s.ClusterAPI(s.t.Context())
	s.Expect(err).NotTo(HaveOccurred())
	cfg.Adoption.Template, err = filepath.Abs(root + "/e2e/data/adoption/cluster-template-kcp-adoption.yaml")
	s.Expect(err).NotTo(HaveOccurred())
	cfg.Adoption.Replicas = []int{1}
}
