package suite

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/selftest/knownbad"
)

var (
	plainInShell = regexp.MustCompile(`^[\w./:=,+-]+$`)
	// unprintable leaves the newline out, which a shell would drop from printf's output.
	unprintable = regexp.MustCompile(`[^\PC\n]+`)
)

func shellQuote(word string) string {
	if plainInShell.MatchString(word) {
		return word
	}
	return unprintable.ReplaceAllStringFunc("'"+strings.ReplaceAll(word, "'", `'\''`)+"'", func(raw string) string {
		octal := ""
		for _, b := range []byte(raw) {
			octal += fmt.Sprintf(`\%03o`, b)
		}
		return `'"$(printf '` + octal + `')"'`
	})
}

// rerunCommand words a command in the way that this run was started.
func (s Settings) rerunCommand(rerun harness.Rerun) string {
	var words []string
	for _, variable := range rerun.Variables {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+shellQuote(value))
	}
	if s.KnownBad != "" {
		words = append(words, knownbad.Variable+"="+shellQuote(s.KnownBad))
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
		words = append(words, spelled("--config ", "E2E_CONF_FILE=")+shellQuote(s.ConfigFile))
	}
	if rerun.Slow {
		words = append(words, spelled("--label-filter Slow", "GINKGO_LABEL_FILTER=Slow"))
	}
	return strings.Join(append(words, spelled("--focus ", "GINKGO_FOCUS=")+shellQuote(rerun.Focus)), " ")
}
