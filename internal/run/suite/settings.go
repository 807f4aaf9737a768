// Package suite runs the specs from set-up to report, for every entry point.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/specs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/family/bootstrap"
	"github.com/aftermath-e2e/aftermath/internal/family/pod"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/selftest/knownbad"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// FaultyRelease, as Settings.KnownBad, says that the config's own subjects are the
// bad ones. Nothing is replaced, but deviations are off as in any known-bad run.
const FaultyRelease = "faulty-release"

// Settings is what a user says about a run outside the config file.
type Settings struct {
	ConfigFile  string
	Artifacts   string
	Require     string
	UseExisting bool
	SkipCleanup bool
	Sudo        bool
	// KnownBad names a known-bad subject to put in place of the real one.
	KnownBad string

	// Dir is where relative paths start. Ginkgo starts its processes elsewhere.
	Dir string
	// Installed words rerun commands for the binary and not for make.
	Installed bool
	// ProgressFile takes the progress lines in place of standard output. The
	// process that sets it has claimed the artifacts folder.
	ProgressFile string
	// Owners are processes whose end also ends the run.
	Owners []int

	// mistake is for NewPlan to report, once the last run's results are gone.
	mistake error
}

// SettingsFromEnvironment reads the variables that make takes.
func SettingsFromEnvironment() Settings {
	var mistakes []error
	flag := func(name string) bool {
		value, err := strconv.ParseBool(cmp.Or(os.Getenv(name), "false"))
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s is %q; set it to true or false", name, os.Getenv(name)))
		}
		return value
	}
	settings := Settings{
		ConfigFile:  os.Getenv("E2E_CONF_FILE"),
		Artifacts:   cmp.Or(os.Getenv("ARTIFACTS"), "artifacts"),
		Require:     os.Getenv("REQUIRE"),
		UseExisting: flag("USE_EXISTING_CLUSTER"),
		SkipCleanup: flag("SKIP_RESOURCE_CLEANUP"),
		Sudo:        os.Getenv("SUDO") == "1",
		KnownBad:    os.Getenv(knownbad.Variable),
	}
	// Make names itself here, because it cannot pass SIGKILL on.
	if pid, err := strconv.Atoi(os.Getenv("AFTERMATH_MAKE_PID")); err == nil {
		settings.Owners = []int{pid}
	}
	settings.mistake = errors.Join(mistakes...)
	return settings
}

// Plan is settings and a config that have been checked.
type Plan struct {
	Settings
	Config *config.Config

	required []catalogue.ID
	subject  knownbad.Subject
}

// NewPlan checks all that can be checked without a cluster. It creates nothing.
// If cfg is nil it reads the settings' file.
func NewPlan(settings Settings, cfg *config.Config) (*Plan, error) {
	if settings.mistake != nil {
		return nil, settings.mistake
	}
	plan := &Plan{Settings: settings, Config: config.Default()}
	var err error
	if cfg != nil {
		plan.Config, err = validCopy(*cfg)
	} else if settings.ConfigFile != "" {
		plan.Config, err = config.Load(settings.ConfigFile, checkSubjects)
	}
	if err != nil {
		return nil, err
	}
	if settings.KnownBad != "" && settings.KnownBad != FaultyRelease {
		if plan.subject, err = knownbad.Find(settings.KnownBad); err != nil {
			return nil, err
		}
		if plan.Config, err = plan.subject.Configure(plan.Config); err != nil {
			return nil, err
		}
	}
	if plan.required, err = parseRequired(settings.Require); err != nil {
		return nil, err
	}

	if settings.UseExisting {
		if provider := plan.Config.Provider; provider != config.ProviderAuto && provider != config.ProviderExisting {
			return nil, fmt.Errorf("USE_EXISTING_CLUSTER is true, but the config says provider: %s; drop one of the two", provider)
		}
		plan.Config.Provider = config.ProviderExisting
	}
	reaper := config.ReaperReference
	if traitsOf(plan.Config.Provider, plan.Config).Borrowed {
		reaper = config.ReaperNone
	}
	plan.Config.Rotation.Reaper = cmp.Or(plan.Config.Rotation.Reaper, reaper)
	return plan, errors.Join(checkSubjects(plan.Config), checkPointVariable())
}

// checkPointVariable finds a malformed point in the environment.
func checkPointVariable() error {
	name := os.Getenv(sweep.PointVariable)
	if name == "" || name == sweep.Undisturbed {
		return nil
	}
	if _, err := sweep.FaultIn(name, slices.Compact(slices.Sorted(slices.Values(slices.Concat(bootstrap.Faults, pod.Faults))))); err != nil {
		return fmt.Errorf("%s: %w", sweep.PointVariable, err)
	}
	return nil
}

// validCopy also copies the lists in which Validate makes paths absolute.
func validCopy(cfg config.Config) (*config.Config, error) {
	cfg.Launchers, cfg.Bootstraps = slices.Clone(cfg.Launchers), slices.Clone(cfg.Bootstraps)
	cfg.Addons = slices.Clone(cfg.Addons)
	for i := range cfg.Addons {
		cfg.Addons[i].Images = slices.Clone(cfg.Addons[i].Images)
	}
	cfg.Pods = slices.Clone(cfg.Pods)
	for i := range cfg.Pods {
		cfg.Pods[i].Images = slices.Clone(cfg.Pods[i].Images)
	}
	for _, command := range []*[]string{&cfg.Existing.Replace, &cfg.Existing.Reboot, &cfg.Existing.InstanceID} {
		*command = slices.Clone(*command)
	}
	return &cfg, cfg.Validate()
}

// checkSubjects runs the families' own checks of a config.
func checkSubjects(cfg *config.Config) error { return specs.Check(&harness.Suite{Config: cfg}) }

// parseRequired reads levels, families, IDs and the starts of IDs. A whole ID
// stands for itself alone, even if a longer one starts with it.
func parseRequired(list string) ([]catalogue.ID, error) {
	var ids []catalogue.ID
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		_, known := catalogue.Find(catalogue.ID(word))
		isPrefix := !known
		for _, r := range catalogue.All() {
			if word == string(r.ID) || word == string(r.Level) || word == string(r.Family) || (isPrefix && strings.HasPrefix(string(r.ID), word)) {
				ids, known = append(ids, r.ID), true
			}
		}
		if !known {
			return nil, fmt.Errorf("%q is required, but is not core, extended, a family, or an ID or the start of one; \"aftermath list\" shows the IDs", word)
		}
	}
	return ids, nil
}
