package leak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

const (
	etcd      = "etcd"
	apiServer = "kube-apiserver"

	// faultDir holds the stand-ins' notes. Being in ToolDir, it is no residue.
	faultDir = proxy.ToolDir + "/leak"
	// assetsDir holds the stand-ins. What a launcher leaves beside them counts.
	assetsDir = "/srv/assets"
	// impatience is how long a launcher built on envtest is told to wait for a
	// program that will never be ready. It tries five times.
	impatience = 3 * time.Second
)

// behaviour is what a stand-in does in a program's place. See stand-in.sh.
type behaviour string

const (
	runs    behaviour = "runs"
	exits   behaviour = "exits"
	stalls  behaviour = "stalls"
	missing behaviour = "missing"
	wraps   behaviour = "wraps"
)

// Fault is a way to make a start fail from outside, so that it fits any launcher.
type Fault struct {
	Name  string
	About string

	// does applies to program, or to both if that is empty.
	program        string
	does           behaviour
	noDefaultRoute bool
}

// Faults lists the ways to make the launcher's start fail.
func (s Subject) Faults() []Fault {
	last := s.lastProgram()
	short := strings.TrimPrefix(last, "kube-")
	faults := []Fault{
		{Name: "no-default-route", About: "the machine has no default route", does: runs, noDefaultRoute: true},
		{Name: short + "-exits", About: last + " exits at once", program: last, does: exits},
		{Name: short + "-never-ready", About: last + " never becomes ready", program: last, does: stalls},
		{Name: short + "-missing", About: last + " is missing", program: last, does: missing},
	}
	if len(s.started()) > 1 {
		faults = append(faults, Fault{Name: "etcd-exits", About: "etcd exits at once", program: etcd, does: exits})
	}
	return faults
}

var (
	// NoFault puts only the stand-ins in place.
	NoFault = Fault{does: runs}
	// Wrapped makes each program a script that runs the real one as its child.
	Wrapped = Fault{does: wraps}
)

// Lengthy reports whether a launcher has to run out of patience to fail.
func (f Fault) Lengthy() bool { return f.does == stalls }

// trigger names the program that the launcher must start to meet the fault, if one.
func (f Fault) trigger() string {
	if f.does == missing {
		return ""
	}
	return f.program
}

// prepareAssets makes $2 a copy, by links, of the machine's assets, and prints
// the PATH that puts it first. The program $3 goes from the rest of PATH.
const prepareAssets = `: "${KUBEBUILDER_ASSETS:?is not set on this machine}"
umask 022; mkdir -p "$1" "$2"; cd "$1"
ln -s "$KUBEBUILDER_ASSETS" real
ln -s "$KUBEBUILDER_ASSETS"/* "$2"
rm "$2/etcd" "$2/kube-apiserver"
[ -z "$3" ] || rm -f $(type -ap "$3")
mkfifo -m 666 idle; : > starts; chmod 666 starts
printf %s "$2:$PATH"`

func (s *Scenario) inject(ctx context.Context, fault Fault) error {
	var absent string
	if fault.does == missing {
		absent = fault.program
	}
	prepare := s.Command("bash", "-ec", prepareAssets, "bash", faultDir, assetsDir, absent)
	result, err := s.Run(ctx, prepare)
	if err == nil && !result.Exit.Success() {
		err = fmt.Errorf("putting stand-ins in $KUBEBUILDER_ASSETS%s", remote.Quote(result.Output))
	}
	if err != nil {
		return err
	}
	s.setEnv("KUBEBUILDER_ASSETS="+assetsDir, "PATH="+string(result.Output))

	script, err := fs.ReadFile(data.FS, "leak/stand-in.sh")
	if err != nil {
		return err
	}
	for _, name := range allPrograms {
		does := runs
		if fault.program == name || fault.program == "" {
			does = fault.does
		}
		if does == missing {
			continue
		}
		standIn := strings.NewReplacer("@STATE@", faultDir, "@NAME@", name, "@BEHAVIOUR@", string(does)).Replace(string(script))
		if err := s.WriteFile(ctx, assetsDir+"/"+name, []byte(standIn), 0o755); err != nil {
			return err
		}
	}
	if fault.noDefaultRoute {
		_, err = remote.Call[probe.None](ctx, s.Host, "drop-default-routes", probe.None(false))
	}
	return err
}

// starts lists the programs that were started through a stand-in, in order.
func (s *Scenario) starts(ctx context.Context) ([]string, error) {
	notes, err := s.ReadFile(ctx, faultDir+"/starts")
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the launcher removed the suite's files: %w", err)
	}
	return strings.Fields(string(notes)), err
}

// letGo ends a stall.
func (s *Scenario) letGo(ctx context.Context) error {
	return s.WriteFile(ctx, faultDir+"/go-on", nil, 0o644)
}
