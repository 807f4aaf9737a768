package rotation

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
)

// Outage is a way for the reaper's instance-ID lookup to fail. The values are
// those of rotation/lookup.sh.
type Outage string

// The outages.
const (
	NoOutage    Outage = "none"
	LookupError Outage = "error"
	LookupEmpty Outage = "empty"
)

// breakable wraps a lookup command, so that SetOutage can make it fail.
func (s *Scenario) breakable(lookup []string) ([]string, error) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		s.t.Skip("breaking the lookup needs sh on the machine that runs the suite")
	}
	script, err := s.suite.ReadData("rotation/lookup.sh")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.dir, "lookup.sh")
	if err := os.WriteFile(path, script, 0o600); err != nil {
		return nil, err
	}
	return slices.Concat([]string{shell, path, s.dir}, lookup), s.SetOutage(NoOutage)
}

// SetOutage decides the outcome of the reaper's next lookups. It needs Options.BreakableLookup.
func (s *Scenario) SetOutage(outage Outage) error {
	// A lookup that read half a file would take it for no outage.
	next := filepath.Join(s.dir, "outage.next")
	if err := os.WriteFile(next, []byte(outage), 0o600); err != nil {
		return err
	}
	return os.Rename(next, filepath.Join(s.dir, "outage"))
}

// AwaitOutage waits until the new kubelet has asked for its certificate and a
// lookup has met the outage, or until the reaper has acted regardless.
func (s *Scenario) AwaitOutage(ctx context.Context, outage Outage) error {
	return s.require(ctx, "wait-node", "the reaper's lookup to meet the outage", func(e history.Evidence) bool {
		_, err := os.Stat(filepath.Join(s.dir, string(outage)))
		return e.Asked() && err == nil || e.Approved() || len(history.Kept(e)) > 0
	})
}
