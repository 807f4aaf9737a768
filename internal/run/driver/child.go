package driver

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/ginkgo/command"
	"github.com/onsi/ginkgo/v2/ginkgo/run"

	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

const (
	settingsVariable = "AFTERMATH_SETTINGS"
	ginkgoRole       = "__ginkgo"
)

// ServeIfChild plays Ginkgo's command or one of its test processes, and exits, if
// Run started this process as one. A main that calls Run calls this first.
func ServeIfChild() {
	encoded, ok := os.LookupEnv(settingsVariable)
	if !ok || len(os.Args) < 2 {
		return
	}
	if os.Args[1] == ginkgoRole {
		command.Program{Name: "ginkgo", DefaultCommand: run.BuildRunCommand()}.RunAndExit(os.Args[1:])
	}
	if !strings.HasPrefix(os.Args[1], "--test.") {
		return
	}

	var settings suite.Settings
	if err := json.Unmarshal([]byte(encoded), &settings); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", settingsVariable, err)
		os.Exit(report.ExitNotJudged)
	}
	testing.Init()
	flag.Parse()
	var outcome exitCode
	suite.Run(&outcome, settings, suite.Extensions{})
	os.Exit(int(outcome))
}

// exitCode stands in for the *testing.T that Ginkgo expects.
type exitCode int

func (c *exitCode) Fail() { *c = 1 }
