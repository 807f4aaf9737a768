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

	// faultDir holds the stand-ins and their notes. Being in ToolDir, it is no residue.
	faultDir = proxy.ToolDir + "/leak"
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
)

// Fault is a way to make a start fail from outside, so that it fits any launcher.
type Fault struct {
	Name  string
	About string

	etcd, apiServer behaviour
	noDefaultRoute  bool
}

// Faults lists the ways to make a start fail.
func Faults() []Fault {
	return []Fault{
		{Name: "no-default-route", About: "the machine has no default route", etcd: runs, apiServer: runs, noDefaultRoute: true},
		{Name: "apiserver-exits", About: "kube-apiserver exits at once", etcd: runs, apiServer: exits},
		{Name: "apiserver-never-ready", About: "kube-apiserver never becomes ready", etcd: runs, apiServer: stalls},
		{Name: "apiserver-missing", About: "kube-apiserver is missing", etcd: runs, apiServer: missing},
		{Name: "etcd-exits", About: "etcd exits at once", etcd: exits, apiServer: runs},
	}
}

// noFault puts only the stand-ins in place.
var noFault = Fault{etcd: runs, apiServer: runs}

// heldStart keeps a launcher in its start-up, so that a signal cannot come too late.
var heldStart = Fault{etcd: runs, apiServer: stalls}

// Lengthy reports whether a launcher has to run out of patience to fail.
func (f Fault) Lengthy() bool { return f.apiServer == stalls }

// trigger names the program that the launcher must start to meet the fault, if one.
func (f Fault) trigger() string {
	switch {
	case f.etcd == exits:
		return etcd
	case f.apiServer == exits || f.apiServer == stalls:
		return apiServer
	default:
		return ""
	}
}

// prepareAssets makes $1/assets a copy, by links, of the machine's assets. It
// prints the PATH that puts the copy first.
const prepareAssets = `: "${KUBEBUILDER_ASSETS:?is not set on this machine}"
umask 022; mkdir -p "$1/assets"; cd "$1"
ln -s "$KUBEBUILDER_ASSETS" real
ln -s "$KUBEBUILDER_ASSETS"/* assets/
rm assets/etcd assets/kube-apiserver
mkfifo -m 666 idle; : > starts; chmod 666 starts
printf %s "$1/assets:$PATH"`

func (s *Scenario) inject(ctx context.Context, fault Fault) error {
	path, err := s.Do(ctx, "bash", "-ec", prepareAssets, "bash", faultDir)
	if err != nil {
		return err
	}
	s.setEnv("KUBEBUILDER_ASSETS="+faultDir+"/assets", "PATH="+string(path))

	script, err := fs.ReadFile(data.FS, "leak/stand-in.sh")
	if err != nil {
		return err
	}
	for name, does := range map[string]behaviour{etcd: fault.etcd, apiServer: fault.apiServer} {
		if does == missing {
			continue
		}
		standIn := strings.NewReplacer("@STATE@", faultDir, "@NAME@", name, "@BEHAVIOUR@", string(does)).Replace(string(script))
		if err := s.WriteFile(ctx, faultDir+"/assets/"+name, []byte(standIn), 0o755); err != nil {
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
