package leak

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// Check finds the mistakes in a config's launchers that would otherwise show
// only once a cluster is up.
func Check(cfg *config.Config) error {
	var mistakes []error
	for i, launcher := range cfg.Launchers {
		if _, known := builtins[launcher.Builtin]; launcher.Builtin != "" && !known {
			mistakes = append(mistakes, fmt.Errorf("launchers[%d].builtin: there is no built-in launcher %q; choose %s",
				i, launcher.Builtin, strings.Join(slices.Sorted(maps.Keys(builtins)), " or ")))
		}
		if launcher.Files == "" {
			continue
		}
		if err := remote.CheckDir(os.DirFS(launcher.Files), launcher.Setup, launcher.Command, launcher.Stop); err != nil {
			mistakes = append(mistakes, fmt.Errorf("launchers[%d].files: in %s, %w", i, launcher.Files, err))
		}
	}
	return errors.Join(mistakes...)
}
