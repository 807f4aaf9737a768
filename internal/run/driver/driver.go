// Package driver runs the suite from a binary that is no test. Ginkgo's parallel
// server is internal to its command, so the binary plays that command, on a link
// to itself that is named like a compiled test.
package driver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

// Request is one run.
type Request struct {
	Settings    suite.Settings
	Focus, Skip []string
	LabelFilter string
	// Procs is how many specs run at once; zero picks a number.
	Procs      int
	Timeout    time.Duration
	GinkgoArgs []string
	// Baseline, if set, is the report.json to compare the run with.
	Baseline string
	// Verbose shows Ginkgo's own output too.
	Verbose bool
}

// Run runs the suite, shows its progress on out, and returns its report. An
// error means that there is no report.
func Run(request Request, out io.Writer) (*report.Report, error) {
	// Like a usage error, this removes nothing: the last report may be the one that was meant.
	baseline, err := readBaseline(request.Baseline)
	if err != nil {
		return nil, err
	}
	// The baseline stays in its place until the run is sure to start, so that the command can be repeated.
	if err := errors.Join(suite.ClearArtifacts(request.Settings.Artifacts), baseline.rescue(baseline.file)); err != nil {
		return nil, err
	}
	request.Focus, request.Skip = withoutEmpty(request.Focus), withoutEmpty(request.Skip)
	cache, traits, err := check(request)
	if err != nil {
		return nil, err
	}
	settings := &request.Settings
	release, err := suite.ClaimArtifacts(settings.Artifacts)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := baseline.rescue(filepath.Join(settings.Artifacts, previousReport)); err != nil {
		return nil, err
	}
	if settings.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	settings.ProgressFile = filepath.Join(settings.Artifacts, suite.ProgressLog)
	settings.Owners = append(settings.Owners, os.Getpid())
	limit := 0
	if !traits.Borrowed { // Its machines share this one's kernel.
		limit = inotifyLimit()
	}
	var warning string
	if request.Procs, warning = procs(request, runtime.GOMAXPROCS(0), limit); warning != "" {
		_, _ = fmt.Fprintln(out, "Warning:", warning)
	}
	command, err := ginkgoCommand(request, cache)
	if err != nil {
		return nil, err
	}

	stopFollowing, err := follow(settings.ProgressFile, out)
	if err != nil {
		return nil, err
	}
	logPath := filepath.Join(settings.Artifacts, suite.GinkgoLog)
	log := &ginkgoOutput{path: logPath}
	if request.Verbose {
		log.echo = out
	}
	command.Stdout, command.Stderr = log, log
	runErr := runPassingSignals(command)
	stopFollowing()
	if err := log.save(); err != nil {
		return nil, err
	}

	outcome, err := report.Read(filepath.Join(settings.Artifacts, report.JSONFile))
	if err != nil {
		return nil, fmt.Errorf("the run wrote no report: %w\n%s ends:\n%s", errors.Join(runErr, err), logPath, log.tail())
	}
	if runErr != nil && outcome.ExitCode() == report.ExitPassed {
		return nil, fmt.Errorf("no requirement failed, but Ginkgo did: %w\n%s ends:\n%s", runErr, logPath, log.tail())
	}
	if err := baseline.compare(outcome, *settings, out); err != nil {
		return nil, err
	}
	return outcome, nil
}

// check finds what is wrong before anything is created, and returns the cache folder and the provider's traits.
func check(request Request) (cache string, traits provision.Traits, err error) {
	options, err := suite.ProviderOptions(request.Settings, nil, io.Discard)
	if err != nil {
		return "", traits, err
	}
	if _, err := types.ParseLabelFilter(request.LabelFilter); err != nil {
		return "", traits, fmt.Errorf("the label filter %q is not valid; use &&, || and ! between labels", request.LabelFilter)
	}
	for _, pattern := range slices.Concat(request.Focus, request.Skip) {
		if _, err := regexp.Compile(pattern); err != nil {
			return "", traits, fmt.Errorf("focus and skip take regular expressions: %w", err)
		}
	}
	if err := Authorise(request.Settings); err != nil {
		return "", traits, err
	}
	name, _, err := suite.ChooseProvider(context.Background(), options)
	if err != nil {
		return "", traits, err
	}
	return options.Programs.CacheDir(), suite.NewProvider(name, options).Traits(), nil
}

// Authorise lets sudo ask for a password now: later the run is in the background.
func Authorise(settings suite.Settings) error {
	if !settings.Sudo || os.Geteuid() == 0 || exec.Command("sudo", "-n", "true").Run() == nil {
		return nil
	}
	command := exec.Command("sudo", "-v")
	command.Stdin, command.Stderr = os.Stdin, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("sudo was asked for and did not work: %w; run as root, or use the kind provider", err)
	}
	return nil
}

func ginkgoCommand(request Request, cache string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	test, err := linkAsTest(self, cache)
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(request.Settings)
	if err != nil {
		return nil, err
	}

	args := []string{ginkgoRole, "--no-color", "-v", "--silence-skips", "--label-filter=" + request.LabelFilter,
		"--procs=" + strconv.Itoa(request.Procs), "--timeout=" + request.Timeout.String()}
	for _, focus := range request.Focus {
		args = append(args, "--focus="+focus)
	}
	for _, skip := range request.Skip {
		args = append(args, "--skip="+skip)
	}
	command := exec.Command(self, append(append(args, request.GinkgoArgs...), test)...)
	// Unlike --no-color, the variable also covers the errors of Ginkgo's command.
	command.Env = append(os.Environ(), "GINKGO_NO_COLOR=true", settingsVariable+"="+string(settings))
	return command, nil
}

// linkAsTest returns a path that Ginkgo takes for a compiled test.
func linkAsTest(self, cache string) (string, error) {
	if runtime.GOOS == "windows" {
		return self, nil // Any .exe will do.
	}
	link := filepath.Join(cache, "links", fmt.Sprintf("%.6x", sha256.Sum256([]byte(self))), "aftermath.test")
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return "", fmt.Errorf("making the cache folder: %w; set XDG_CACHE_HOME to a writable one", err)
	}
	if err := os.Symlink(self, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

// withoutEmpty drops what an unset variable gives: an empty skip would match every spec.
func withoutEmpty(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return pattern == "" })
}
