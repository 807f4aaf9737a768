package existing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

var buildSuite = sync.OnceValue(func() error { return build("make", "build") })

func build(args ...string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// outcome is what a user sees of a run.
type outcome struct {
	*report.Report
	code      int
	output    string
	artifacts string
}

// command runs a program in the repository's root, and shows its output.
func (s *userCluster) command(variables []string, args ...string) (code int, output string) {
	s.t.Helper()
	var printed bytes.Buffer
	command := exec.CommandContext(s.t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = root, append(os.Environ(), variables...)
	command.Stdout = io.MultiWriter(&printed, s.t.Output())
	command.Stderr = command.Stdout
	err := command.Run()
	s.Expect(command.ProcessState).NotTo(BeNil(), "%v", err)
	return command.ProcessState.ExitCode(), printed.String()
}

func (s *userCluster) write(cfg *config.Config) (path string) {
	s.t.Helper()
	file := struct {
		*config.Config
		Intervals map[string][]string `json:"intervals,omitempty"`
	}{cfg, map[string][]string{}}
	for name, interval := range cfg.Intervals {
		file.Intervals[name] = []string{interval.Timeout.String(), interval.Poll.String()}
	}
	encoded, err := json.Marshal(file)
	s.Expect(err).NotTo(HaveOccurred())
	path = filepath.Join(s.t.TempDir(), "config.yaml")
	s.Expect(os.WriteFile(path, encoded, 0o600)).To(Succeed())
	return path
}

func (s *userCluster) run(cfg *config.Config, focus string) outcome {
	s.t.Helper()
	return s.runCommand(nil, "bin/aftermath", "run", "--config", s.write(cfg), "--focus", focus, "--procs", "2")
}

func (s *userCluster) runCommand(variables []string, args ...string) outcome {
	s.t.Helper()
	run := s.runToReport(variables, args...)
	s.Expect(run.Problems).To(BeEmpty())
	return run
}

func (s *userCluster) runToReport(variables []string, args ...string) outcome {
	s.t.Helper()
	artifacts := filepath.Join(s.options.Artifacts, "run")
	code, output := s.command(append(variables, "ARTIFACTS="+artifacts), args...)
	written, err := report.Read(filepath.Join(artifacts, report.JSONFile))
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(written.Provider).To(Equal("existing"))
	return outcome{Report: written, code: code, output: output, artifacts: artifacts}
}

// results words each selected result of a requirement as "STATUS: REASON". The
// Windows cases are left out, since no cluster has such a node.
func results(written *report.Report, id catalogue.ID) []string {
	var worded []string
	for _, result := range written.Results {
		if result.Requirement == id && result.Status != report.NotRun && result.OS != "windows" {
			worded = append(worded, fmt.Sprintf("%s: %s", result.Status, result.Reason))
		}
	}
	return worded
}

// expectAll holds every result of the requirements to a pattern. There must be one at least.
func (s *userCluster) expectAll(written *report.Report, pattern string, ids ...catalogue.ID) {
	s.t.Helper()
	for _, id := range ids {
		s.Expect(results(written, id)).To(HaveEach(MatchRegexp("(?s)^"+pattern)), "%s", id)
	}
}
