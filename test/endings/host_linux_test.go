package endings

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/kernelfs"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

// grace is how long after its end a run may still have something on the host.
const grace = 10 * time.Second

// settingFiles are those that a kubelet, kube-proxy, a runtime or a CNI plugin would change.
var settingFiles = []string{
	"/proc/sys/vm/overcommit_memory", "/proc/sys/vm/panic_on_oom",
	"/proc/sys/kernel/panic", "/proc/sys/kernel/panic_on_oops", "/proc/sys/kernel/hostname",
	"/proc/sys/kernel/keys/root_maxkeys", "/proc/sys/kernel/keys/root_maxbytes",
	"/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/ipv4/conf/all/route_localnet",
	"/proc/sys/net/ipv6/conf/default/disable_ipv6",
	"/proc/sys/net/netfilter/nf_conntrack_max", "/sys/module/nf_conntrack/parameters/hashsize",
	"/proc/net/route", "/proc/net/ip_tables_names",
}

// host is the machine as it was before a test's runs.
type host struct {
	// temp is the runs' TMPDIR.
	temp     string
	options  residue.Options
	before   *residue.Snapshot
	settings map[string]string
	loops    []residue.Item
}

func watchHost(t *testing.T) *host {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("starts clusters: run make test-endings")
	}
	g := NewWithT(t)
	g.Expect(supervisor.Dirs()).To(BeEmpty(), `a run would join a kept cluster: run "aftermath down" first`)
	// Orphans then stay beneath this process, whatever they are called.
	g.Expect(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)).To(Succeed())
	store, err := programs.NewStore(programs.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	runs := filepath.Join(store.CacheDir(), "runs")
	g.Expect(os.MkdirAll(runs, 0o700)).To(Succeed())

	h := &host{temp: t.TempDir(), settings: readSettings()}
	h.options = residue.Options{
		Kinds: []residue.Kind{residue.Mount, residue.Link, residue.Cgroup, residue.File},
		Folders: []residue.Folder{
			{Path: h.temp}, {Path: runs}, {Path: "/run", Depth: 1}, {Path: "/dev/shm"},
			{Path: "/etc", Depth: 1}, {Path: "/var/lib", Depth: 1}, {Path: "/opt", Depth: 1}, {Path: "/usr/libexec", Depth: 1},
		},
	}
	h.before, err = residue.Take(t.Context(), h.options)
	g.Expect(err).NotTo(HaveOccurred())
	h.loops, err = loopDevices()
	g.Expect(err).NotTo(HaveOccurred())
	return h
}

func readSettings() map[string]string {
	settings := map[string]string{}
	for _, path := range settingFiles {
		content, _ := os.ReadFile(path) // one that the kernel lacks stays empty
		settings[path] = string(content)
	}
	return settings
}

// leftovers lists what the test's runs have on the host now.
func (h *host) leftovers(t *testing.T) ([]residue.Item, error) {
	after, err := residue.Take(t.Context(), h.options)
	if err != nil {
		return nil, err
	}
	left := residue.Diff(h.before, after)
	left.Files = slices.DeleteFunc(left.Files, func(file residue.FileInfo) bool { return file.Rewritten })
	left.Cgroups = slices.DeleteFunc(left.Cgroups, isInUse)
	processes := residue.Snapshot{Kinds: []residue.Kind{residue.Process}, Processes: descendants(t)}
	loops, err := loopDevices()
	loops = slices.DeleteFunc(loops, func(loop residue.Item) bool { return slices.Contains(h.loops, loop) })
	return slices.Concat(processes.Items(), left.Items(), loops), err
}

// loopDevices lists all of the kernel's. A snapshot has only those whose file the host can see.
func loopDevices() (items []residue.Item, err error) {
	err = kernelfs.EachLoop(func(loop kernelfs.Loop) error {
		items = append(items, residue.Item{Kind: residue.Loop, Description: loop.Name + " backed by " + loop.File})
		return nil
	})
	return items, err
}

// isInUse tells a cgroup of the host's other work from one that was left. If its
// processes are a run's, they are leftovers themselves.
func isInUse(cgroup residue.CgroupInfo) bool {
	processes, _ := os.ReadFile(filepath.Join(cgroup.Hierarchies[0], cgroup.Path, "cgroup.procs"))
	return len(processes) > 0
}

func (h *host) expectClean(t *testing.T, ended time.Time) {
	t.Helper()
	g := NewWithT(t)
	g.Eventually(h.leftovers, max(grace-time.Since(ended), 0), 100*time.Millisecond).WithArguments(t).Should(residue.BeClean())
	t.Logf("clean after %s", time.Since(ended).Round(100*time.Millisecond))
	g.Expect(readSettings()).To(Equal(h.settings))
}

// descendants lists the live processes beneath this one.
func descendants(t *testing.T) []residue.ProcessInfo {
	all, err := residue.Take(t.Context(), residue.Options{Kinds: []residue.Kind{residue.Process}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	children := map[int][]residue.ProcessInfo{}
	for _, process := range all.Processes {
		children[process.PPID] = append(children[process.PPID], process)
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
