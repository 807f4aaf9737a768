// Package e2e is the suite's entry point, for this module's own test and for
// suites in other modules.
package e2e

import (
	"flag"
	"go/build"
	"slices"
	"strings"
	"testing"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

const ginkgoPackage = "github.com/onsi/ginkgo/v2"

// Options adapts the suite. The zero value runs it as "make e2e" does.
type Options struct {
	// Config replaces the file that E2E_CONF_FILE names. Start from config.Default,
	// config.Load or config.Parse. It is checked as a file is, and is not changed.
	Config *config.Config
	// Provider replaces the one that the config names.
	Provider proxy.Provider
	// Specs declares Ginkgo specs of the caller's own that need the cluster. They
	// may call cluster once they run.
	Specs func(cluster func() proxy.Cluster)
	// Dir is where relative paths start. The default is the test's package folder.
	Dir string
}

// Run runs Aftermath's specs, and any others that are declared, in place of
// ginkgo.RunSpecs. It sets the cluster up and writes the reports.
//
// It skips unless a -ginkgo.* flag was passed, so that "go test ./..." starts no
// cluster. Ginkgo's command passes them only if one of the package's test files
// imports Ginkgo, so Run fails if none does.
func Run(t *testing.T, options Options) {
	if !startedByGinkgo() {
		if hiddenFromGinkgo(".") {
			t.Fatal(`Ginkgo's command would skip this suite and report a pass; add import _ "` + ginkgoPackage + `" to a test file`)
		}
		t.Skip(`this starts a cluster: run "make e2e", or "go tool ginkgo" on this package`)
	}
	settings := suite.SettingsFromEnvironment()
	settings.Dir = options.Dir
	suite.Run(t, settings, suite.Extensions{Config: options.Config, Provider: options.Provider, Specs: options.Specs})
}

func startedByGinkgo() bool {
	found := false
	flag.Visit(func(passed *flag.Flag) { found = found || strings.HasPrefix(passed.Name, "ginkgo.") })
	return found
}

// hiddenFromGinkgo reports whether a folder has tests, none of which imports Ginkgo.
func hiddenFromGinkgo(dir string) bool {
	// A compiled test may run where there is no source.
	source, _ := build.ImportDir(dir, 0)
	imports := slices.Concat(source.TestImports, source.XTestImports)
	return len(imports) > 0 && !slices.ContainsFunc(imports, func(path string) bool {
		return path == ginkgoPackage || strings.HasPrefix(path, ginkgoPackage+"/dsl/")
	})
}
