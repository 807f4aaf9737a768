package trackrecord

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/pattern"
)

var (
	condaPackage  = regexp.MustCompile(`^\w[\w.-]*=\w[\w.]*(=[\w.*]+)?$`)
	moduleVersion = regexp.MustCompile(`^\w[\w.~/-]*@v\d[\w.+-]*$`)
)

// check lists the mistakes in entry.yaml.
func (e Entry) check(earlier []Entry) error {
	var mistakes []error
	require := func(holds bool, key, otherwise string) {
		if !holds {
			mistakes = append(mistakes, fmt.Errorf("%s: %s: %s", filepath.Join(e.Dir, entryFile), key, otherwise))
		}
	}
	requireLine := func(key, text string) {
		require(strings.TrimSpace(text) != "" && !strings.Contains(text, "\n"), key, "give one line of text")
	}
	checkRelease := func(key string, release Release) {
		requireLine(key+".name", release.Name)
		require(release.namesItsVersion(), key+".name", "end it with a version that conda, modules or prepare names, or else with the pinned one")
		for _, name := range release.Conda {
			require(condaPackage.MatchString(name), key+".conda", fmt.Sprintf("%q is not NAME=VERSION", name))
		}
		for _, name := range release.Modules {
			require(moduleVersion.MatchString(name), key+".modules", fmt.Sprintf("%q is not MODULE@VERSION", name))
		}
	}

	address, err := url.Parse(e.Report)
	require(err == nil && address.Scheme == "https" && address.Host != "", "report", "give the https address of the public report")
	for _, other := range earlier {
		require(thread(other.Report) != thread(e.Report), "report", other.Name+" has it already")
	}
	requireLine("project", e.Project)
	requireLine("fault", e.Fault)
	_, known := catalogue.Find(e.Requirement)
	require(known, "requirement", fmt.Sprintf(`%q is unknown; "aftermath list" shows the IDs`, e.Requirement))
	_, err = regexp.Compile(e.Focus)
	require(err == nil, "focus", fmt.Sprint(err))
	require(!e.Reason.IsZero() && !pattern.MatchesEverything(e.Reason.Regexp), "reason", "give a pattern that tells this failure from others")
	require(e.Tries >= 1, "tries", "it takes at least one")
	checkRelease("faulty", e.Faulty)
	if e.Fixed != nil {
		checkRelease("fixed", *e.Fixed)
		require(!e.Fixed.hasProgramsOf(e.Faulty), "fixed", "it has the same programs as the faulty release")
	}
	return errors.Join(mistakes...)
}

// thread is equal for all addresses of one report: GitHub serves a pull request as an issue too.
func thread(report string) string {
	page, _, _ := strings.Cut(strings.ToLower(report), "#")
	return strings.Replace(strings.TrimSuffix(page, "/"), "/pull/", "/issues/", 1)
}

// namesItsVersion keeps a new pin from running under an old release's name.
func (r Release) namesItsVersion() bool {
	version := r.Name[strings.LastIndex(r.Name, " ")+1:]
	pinned := []string{programs.KubernetesVersion, programs.ContainerdVersion, programs.CNIVersion, programs.ControllerRuntimeVersion, programs.ClusterAPIVersion}
	return slices.ContainsFunc(slices.Concat(r.Conda, r.Modules, r.Prepare, pinned), regexp.MustCompile(`(^|[=v])`+regexp.QuoteMeta(version)+`($|=)`).MatchString)
}

func (r Release) hasProgramsOf(other Release) bool {
	return slices.Equal(r.Conda, other.Conda) && slices.Equal(r.Modules, other.Modules) && slices.Equal(r.Prepare, other.Prepare)
}

// checkConfig leaves most to the run if the config may name files that prepare has yet to make.
func (e Entry) checkConfig() error {
	path := filepath.Join(e.Dir, configFile)
	if _, err := readConfig(path); err != nil || len(e.Faulty.Prepare) > 0 {
		return err
	}
	_, err := config.Load(path)
	return err
}
