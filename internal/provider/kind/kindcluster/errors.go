package kindcluster

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// withOutput adds what a command of kind's printed, which its errors leave out.
// They quote its arguments, which may hold a proxy's password.
func withOutput(err error) error {
	if run := kindexec.RunErrorForError(err); run != nil {
		return fmt.Errorf("%s: %s", redact.Text(err.Error()), redact.Text(string(run.Output)))
	}
	return err
}

func checkVersion(release string) error {
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return fmt.Errorf("the node image gives %q as its version: %w", release, err)
	}
	if oldest := version.MajorMinor(1, 31); parsed.LessThan(oldest) {
		return fmt.Errorf("the node image has Kubernetes %s; name one with %s or later in kind.image", release, oldest)
	}
	return nil
}
