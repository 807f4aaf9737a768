package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

type quickTrial struct{}

func (quickTrial) Step(string, ...any)  {}
func (quickTrial) Say(string, ...any)   {}
func (quickTrial) Fault(string, ...any) {}

func (quickTrial) Interval(name string) config.Interval {
	limits := map[string]time.Duration{"watch-quiet": 200 * time.Millisecond, "wait-residue": 2 * time.Second}
	if limit, short := limits[name]; short {
		return config.Interval{Timeout: limit, Poll: 25 * time.Millisecond}
	}
	return config.Default().Interval("", name)
}

type turns chan struct{}

func (t turns) Turn(context.Context, string, int) func() {
	t <- struct{}{}
	return func() { <-t }
}

// madeUpRunner runs testdata/bootstrap.sh under the real probe, on machines without a cluster.
func madeUpRunner(t *testing.T, traits ...string) *Runner {
	remotetest.NewMachine(t) // It skips the test, which only this goroutine may do.
	return &Runner{
		Trial: quickTrial{}, Turns: make(turns, sweep.Busy()), Store: remotetest.Store(t),
		Scratch: func(ctx context.Context, _ proxy.ScratchOptions) (proxy.Machine, func() error, error) {
			// It has no containerd, so it goes without the container among its bystanders.
			machine := remotetest.NewMachine(t)
			return machine, func() error { return nil }, machine.Exec(ctx, proxy.Command{Args: []string{"ln", "-sf", "/bin/true", "/usr/local/bin/ctr"}})
		},
		Subject: Subject{Bootstrap: config.Bootstrap{
			Files: "testdata", Command: append([]string{"./bootstrap.sh"}, traits...),
			StageLine: config.MustPattern(`^stage (\S+)`), ErrorLine: config.MustPattern(`^error`),
			Keep:   []string{"/var/lib/made-up/key"},
			Helper: &config.Helper{Process: config.MustPattern(`helper`), NotAfterStage: "sign"},
		}},
	}
}

// blame gives a line of "REQUIREMENT POINT: KIND DESCRIPTION" for each finding.
func blame(t *testing.T, runner *Runner, choose func(Baseline) ([]Point, error)) string {
	t.Helper()
	b, err := runner.Learn(t.Context())
	if err == nil {
		err = runner.HelperPremise(b)
	}
	if err != nil {
		t.Fatal(err)
	}
	points, err := choose(b)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	add := func(title string, findings *Findings) {
		if findings != nil {
			for _, item := range residue.Untolerated(findings.Items, append(runner.Tolerated(), findings.Tolerate...)) {
				lines = append(lines, fmt.Sprintf("%s: %s %s", title, item.Kind, item.Description))
			}
		}
	}
	add("torn-down undisturbed", runner.TornDownAfterSuccess(b))
	add("stays-down undisturbed", runner.StaysDownAfterSuccess(b))
	add("harmless undisturbed", runner.Harmless(b))
	crashes, err := runner.Crash(t.Context(), b, points)
	if err != nil || len(crashes.Tried) == 0 {
		t.Fatalf("no point was tried: %v", err)
	}
	for _, c := range crashes.Tried {
		if c.Error != "" {
			t.Fatalf("%s: %s", c.Point.Name(), c.Error)
		}
		add("converges "+c.Point.Name(), runner.Converges(b, c))
		add("torn-down "+c.Point.Name(), runner.TornDown(b, c))
		add("stays-down "+c.Point.Name(), runner.StaysDown(b, c))
		add("quiet "+c.Point.Name(), runner.Quiet(b, c))
		if runner.Recover != nil {
			add("clean "+c.Point.Name(), runner.Clean(b, c))
			add("spares "+c.Point.Name(), runner.Spares(b, c))
		}
	}
	return strings.Join(lines, "\n")
}

func TestASoundScriptPassesInEveryStage(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	found := blame(t, runner, func(b Baseline) ([]Point, error) {
		points := slices.DeleteFunc(runner.Sweep(b), func(p Point) bool { return p.Step != "" })
		if len(points) < 14 {
			t.Errorf("five stages give only %d points", len(points))
		}
		return points, nil
	})
	if found != "" {
		t.Error(found)
	}
}

func TestAChildThatDoesNotComeAgainIsLeftOutUnlessTheRunFails(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	runner.Bootstrap = config.Bootstrap{StageLine: runner.StageLine, Command: []string{"bash", "-c", "echo stage wait; sleep 0; echo stage end; : >/var/done"}}
	b, err := runner.Learn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	points, err := sweep.Named(runner.Sweep(b), "wait/child-killed")
	if err != nil {
		t.Fatal(err)
	}
	script := runner.Command[2]
	for instead, want := range map[string]string{":": "^$", "exit 3": "before the fault was due, .*exit code 3"} {
		runner.Command[2] = strings.Replace(script, "sleep 0", instead, 1)
		crashes, err := runner.Crash(t.Context(), b, points)
		var found string
		for _, c := range crashes.Tried {
			found += c.Point.Name() + ": " + c.Error
		}
		if err != nil || !regexp.MustCompile(want).MatchString(found) {
			t.Errorf("with %q for the child: %v, %s", instead, err, found)
		}
	}
}

func TestHabitsAreNotBlamed(t *testing.T) {
	t.Parallel()
	for _, habits := range []string{"no-line-ends naming", "daemonising respawning", "through-tee", "through-slow-tee", "flooding"} {
		t.Run(habits, func(t *testing.T) {
			t.Parallel()
			runner := madeUpRunner(t, strings.Fields(habits)...)
			if found := blame(t, runner, func(b Baseline) ([]Point, error) {
				return sweep.Named(runner.Sweep(b), "sign/SIGTERM", "finish/SIGKILL")
			}); found != "" {
				t.Error(found)
			}
		})
	}
}

func TestMistakesAreBlamedAtTheDefaultPoints(t *testing.T) {
	t.Parallel()
	for mistake, want := range map[string][]string{
		"early-marker":        {`converges sign/SIGKILL: outcome the retry ended with exit code 1 in stage finish: .*certificate`},
		"new-key":             {`converges sign/SIGKILL: file \S+/key \(kept, but changed\)`, `harmless undisturbed: file \S+/key `},
		"doubling":            {`converges finish/SIGKILL: process sleep .*: 2 here, 1 after`, `harmless undisturbed: process sleep .*: 2 here`},
		"restarting":          {`harmless undisturbed: process sleep .*: ended`},
		"no-trap daemonising": {`torn-down sign/SIGTERM: process .*helper.sh fork`, `torn-down sign/child-killed: process .*helper.sh fork`},
		"brief-restart":       {`stays-down finish/SIGKILL: process .*helper.sh serve briefly: started`, `stays-down undisturbed: `},
		"orphaning":           {`torn-down undisturbed: process sleep \(pid \d+\) 1000`, `torn-down sign/SIGTERM: process sleep `},
		"noisy":               {`quiet key/SIGKILL: output error: no helper to stop`},
	} {
		t.Run(mistake, func(t *testing.T) {
			t.Parallel()
			runner := madeUpRunner(t, strings.Fields(mistake)...)
			found := blame(t, runner, func(b Baseline) ([]Point, error) {
				points := runner.Sweep(b)
				return slices.DeleteFunc(points, func(p Point) bool {
					return !strings.Contains(fmt.Sprint(want), p.Name()+":") && p.Name() != "key/SIGTERM"
				}), nil
			})
			for _, pattern := range want {
				if !regexp.MustCompile(pattern).MatchString(found) {
					t.Errorf("nothing matches %s in:\n%s", pattern, found)
				}
			}
		})
	}
}

func TestARecoveryThatLeavesStateIsBlamed(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	runner.Recover = []string{"rm", "/var/lib/made-up/up"}
	found := blame(t, runner, func(b Baseline) ([]Point, error) { return sweep.Named(runner.Sweep(b), "sign/SIGTERM") })
	if !strings.Contains(found, "clean sign/SIGTERM: file /var/lib/made-up/key ") || strings.Contains(found, "made-up/up") {
		t.Errorf("found:\n%s", found)
	}
}

func TestAScriptThatTeachesNothingIsAnError(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`echo stage a; echo oh no; exit 3`: "exit code 3 in stage a: oh no",
		`echo hello`:                       "no line of its output matches stageLine",
		`cat <<<$'stage a\nstage b'`:       "flush its output",
		`echo stage a`:                     "no file at /var/lib/made-up/key",
	} {
		runner := madeUpRunner(t)
		runner.Command = []string{"bash", "-c", script}
		if _, err := runner.Learn(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}

func TestOneFindingHidesNoOther(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t, "new-key", "doubling", "fails-when-done-twice")
	found := blame(t, runner, func(b Baseline) ([]Point, error) { return sweep.Named(runner.Sweep(b), "finish/SIGKILL") })
	for _, want := range []string{
		"harmless undisturbed: file /var/lib/made-up/key (kept, but changed)", "harmless undisturbed: process sleep",
		"converges finish/SIGKILL: outcome the retry ended with exit code 3", "converges finish/SIGKILL: process sleep",
	} {
		if !strings.Contains(found, want) {
			t.Errorf("%q is not in:\n%s", want, found)
		}
	}
}

func TestAnErrorLineSurvivesAWriteToDevStderr(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	err := runner.onMachine(t.Context(), func(s *scenario) error {
		request := s.machine.Request("wait-bootstrap", []string{"bash", "-c", "echo error: one; echo error: two >/dev/stderr; echo and a longer last line >/dev/stdout"}...)
		request.ErrorLine = "^error"
		run, err := s.machine.Trace(t.Context(), request)
		if len(run.ErrorLines) != 2 {
			t.Errorf("got %q", run.ErrorLines)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamageIsJudgedEvenIfTheRecoveryFails(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`echo I refuse; exit 1`:                   "",
		`: >/etc/changed`:                         "file /etc/changed ",
		`echo old >/etc/changed`:                  "",
		`rm /etc/changed`:                         "file /etc/changed ",
		`rm $TENANT; exit 1`:                      "file /var/table ",
		`rm -r /mnt/bystander`:                    "file /mnt/bystander/bystander.txt ",
		`ip route flush type blackhole`:           "route blackhole 198.51.100.0/24",
		`echo >>/usr/share/common-licenses/GPL-2`: "file /usr/share/common-licenses/GPL-2 ",
		`iptables --flush`:                        "firewall ",
		`kill $(pidof bystander)`:                 "process bystander ",
		`chmod 600 /var/lib/bystander.txt`:        "file /var/lib/bystander.txt ",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			runner := madeUpRunner(t)
			runner.Env = map[string]string{"TENANT": "/var/table"}
			runner.Setup = []string{"sh", "-c", "echo precious >$TENANT; echo old >/etc/changed"}
			runner.Command, runner.Keep = []string{"sh", "-c", "echo stage one; echo new >/etc/changed"}, nil
			runner.Recover = []string{"sh", "-c", script}
			b, err := runner.Learn(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var found string
			for _, item := range runner.SparesAfterSuccess(b).Items {
				found += fmt.Sprintf("%s %s\n", item.Kind, item.Description)
			}
			if !strings.Contains(found, want) || want == "" && found != "" {
				t.Errorf("want %q, found:\n%s", want, found)
			}
		})
	}
}

func TestASecondRunMayTouchAMountedNamespace(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	runner.Command, runner.Keep = []string{"sh", "-c", "echo stage one; touch /run/net; mountpoint -q /run/net || unshare --net=/run/net true"}, nil
	if _, err := runner.Learn(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// installer is sound but for the line that a flaw replaces.
const installer = `put() { t=$(mktemp "$1.XXXXXX"); cat >"$t"; mv "$t" "$1"; }
[ ! -d /app ] || retry=1
mkdir -p /app /var/log; date +%N >>/var/log/app.log
[ -e /app/key ] || { key=$(head -c 16 /dev/urandom | base64); put /app/key <<<"$key"; }
echo $$ >/app/pid
`

func TestTheWholeStateIsComparedAfterEveryStep(t *testing.T) {
	t.Parallel()
	for flaw, want := range map[string]string{
		`:`:                                     `^$`,
		`[ -e /app/a ] || echo a >/app/a`:       `after create /app/a: file /app/a .*content: empty here, not empty after`,
		`echo a >>/app/a`:                       `after write /app/a: file /app/a .*lines: 2 here, 1 after`,
		`mkdir /app/d && : >/app/d/a; :`:        `after mkdir /app/d: file /app/d/a is missing`,
		`[ -z "$retry" ] || chown 7 /app/key`:   `file /app/key .*owner: 7:0 here, 0:0 after`,
		`ip rule add pref $((${retry:-0} + 9))`: `route `,
		`ip link show br0 || { ip link add br0 type bridge; ip link set br0 up; }`:                                                                 `link br0 .*down: true here`,
		`n() { iptables -C INPUT -j $1 || iptables -A INPUT -j $1; }; [ -z "$retry" ] || iptables -F; [ -z "$retry" ] || n DROP; n ACCEPT; n DROP`: `their order differs`,
		`echo member >>/tmp/hidden`: `output the state line member: 2 here, 1 after`,
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			runner := madeUpRunner(t)
			runner.Bootstrap = config.Bootstrap{Command: []string{"bash", "-c", installer + flaw}, State: []string{"sh", "-c", "cat /tmp/hidden || :"}}
			b, err := runner.Learn(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			points := runner.afterSteps(b, trace.Kill, "SIGKILL")
			if flaw != ":" {
				points = points[len(points)-2:]
			}
			crashes, err := runner.Crash(t.Context(), b, points)
			if err != nil || len(crashes.Tried) != len(points) {
				t.Fatalf("%d of %d points were tried: %v", len(crashes.Tried), len(points), err)
			}
			var found string
			for _, c := range crashes.Tried {
				findings := runner.Converges(b, c)
				for _, item := range residue.Untolerated(findings.Items, findings.Tolerate) {
					found += fmt.Sprintf("%s: %s %s\n", c.Point.Name(), item.Kind, item.Description)
				}
				found += c.Error
			}
			if !regexp.MustCompile(want).MatchString(found) {
				t.Errorf("nothing matches %s in:\n%s", want, found)
			}
		})
	}
}

func TestAChoiceOnWhichThreeRunsAgreeByChanceIsNotBlamed(t *testing.T) {
	t.Parallel()
	runner := madeUpRunner(t)
	runner.Bootstrap = config.Bootstrap{Command: []string{"bash", "-c", installer + "put /app/order </etc/coin"}}
	var made atomic.Int32
	plain := runner.Scratch
	runner.Scratch = func(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, func() error, error) {
		// The third machine is the crash's.
		side := "heads"
		if n := made.Add(1); n == 3 || n == 7 {
			side = "tails"
		}
		machine, release, err := plain(ctx, options)
		return machine, release, errors.Join(err, machine.Exec(ctx, proxy.Command{Args: []string{"sh", "-c", "echo " + side + " >/etc/coin"}}))
	}
	b, err := runner.Learn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	crashes, err := runner.Crash(t.Context(), b, runner.afterSteps(b, trace.Kill, "SIGKILL")[:1])
	if err != nil || len(crashes.Tried) != 1 || len(crashes.Tried[0].Departures) > 0 || made.Load() < 7 {
		t.Errorf("on %d machines: %v, %+v", made.Load(), err, crashes.Tried)
	}
}
