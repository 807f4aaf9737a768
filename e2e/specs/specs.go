// Package specs holds the spec families. Importing it declares none of them.
package specs

import (
	"errors"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

var families = []family{
	processLeak,
	nodeRotation,
	subPathCleanup,
	orphanedResidue,
	bootstrapRetry,
	kcpAdoption,
	addonLifecycle,
	podRestart,
}

// family is the code behind the requirements and known-bad subjects that one
// folder of internal/family declares.
type family struct {
	// declare adds its specs. Each names the capabilities that it needs.
	declare func(*harness.Suite)
	// check, if set, finds the mistakes in its section of a config, without a cluster.
	check func(*config.Config) error
}

// Declare adds every family to Ginkgo's tree. It is for the suite's own entry
// point: other modules call e2e.Run.
func Declare(s *harness.Suite) {
	for _, f := range families {
		f.declare(s)
	}
}

// Check runs every family's own checks of a suite's config. Like Declare, it is
// for the suite's own entry point.
func Check(s *harness.Suite) error {
	var mistakes []error
	for _, f := range families {
		if f.check != nil {
			mistakes = append(mistakes, f.check(s.Config))
		}
	}
	return errors.Join(mistakes...)
}
