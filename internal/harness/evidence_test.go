package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEvidenceHoldsNoSecret(t *testing.T) {
	g := NewWithT(t)
	s := plainSuite()
	s.Artifacts = t.TempDir()
	result := outcome(s, func(trial *Trial) {
		trial.SaveJSON("scenario.json", map[string][]string{"args": {"login", "--token", "hunter2"}})
		// The cut falls between the name and the value.
		half := strings.Repeat("\n", maxEvidence/2)
		trial.Save("long.log", []byte(half+"password: hunter2"+half[len("hunter2"):]))
	})
	g.Expect(result.Evidence).To(HaveLen(2))
	for _, name := range result.Evidence {
		content, err := os.ReadFile(filepath.Join(s.Artifacts, name))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Contains(string(content), "hunter2")).To(BeFalse(), name)
	}
}
