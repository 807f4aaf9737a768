package suite

import (
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/selftest/knownbad"
	"github.com/aftermath-e2e/aftermath/internal/shell"
)

// rerunCommand words a command in the way that this run was started.
func (s Settings) rerunCommand(rerun harness.Rerun) string {
	var words []string
	for _, variable := range rerun.Variables {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+shell.Word(value))
	}
	if s.KnownBad != "" {
		words = append(words, knownbad.Variable+"="+shell.Word(s.KnownBad))
	}
	if s.UseExisting {
		words = append(words, "USE_EXISTING_CLUSTER=true")
	}

	spelled := func(flag, variable string) string {
		if s.Installed {
			return flag
		}
		return variable
	}
	words = append(words, spelled("aftermath run", "make e2e"))
	if s.Sudo {
		words = append(words, spelled("--sudo", "SUDO=1"))
	}
	if s.ConfigFile != "" {
		words = append(words, spelled("--config ", "E2E_CONF_FILE=")+shell.Word(s.ConfigFile))
	}
	if rerun.Slow {
		words = append(words, spelled("--label-filter Slow", "GINKGO_LABEL_FILTER=Slow"))
	}
	return strings.Join(append(words, spelled("--focus ", "GINKGO_FOCUS=")+shell.Word(rerun.Focus)), " ")
}
