package existing

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// The contract runs in three parts, because each needs another costly preparation.

func TestContractOfNodes(t *testing.T) {
	s := withoutApprover(t)
	_, cfg := s.addDisposableNode(false)
	s.expectContract(cfg, "capabilities", "access", "claims/exclusive", "claims/kubelet", "claims/reboot", "claims/replace")
}

func TestContractOfScratchMachines(t *testing.T) {
	s := withoutApprover(t)
	node, cfg := s.addDisposableNode(false)
	s.addScratchImage(node, cfg)
	s.expectContract(cfg, "scratch", "kubeadm")
}

func TestContractOfClusterAPI(t *testing.T) {
	s := withoutApprover(t)
	cfg := s.settings()
	s.addClusterAPI(cfg)
	s.expectContract(cfg, "claims/cluster-api")
}

// expectContract runs parts of the contract test, and takes no skip for a pass.
func (s *userCluster) expectContract(cfg *config.Config, parts ...string) {
	const binary = "bin/contract.test"
	s.Expect(build("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", binary, "./test/contract")).To(Succeed())
	code, output := s.command([]string{"E2E_CONF_FILE=" + s.write(cfg), "ARTIFACTS=" + s.options.Artifacts},
		binary, "-test.v", "-test.run", "TestContract/"+strings.Join(parts, "|TestContract/"))
	s.Expect(code).To(BeZero())
	for _, part := range parts {
		s.Expect(strings.Contains(output, "--- PASS: TestContract/"+part+" ")).To(BeTrue(), "%s passed", part)
	}
}
