package residue

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/kernelfs"
)

// namespacedSysctls belong to the network, IPC and UTS namespaces. All others are the host's.
var namespacedSysctls = []string{
	"/net", "/fs/mqueue", "/kernel/hostname", "/kernel/domainname", "/kernel/sem",
	"/kernel/msgmax", "/kernel/msgmnb", "/kernel/msgmni",
	"/kernel/shmall", "/kernel/shmmax", "/kernel/shmmni", "/kernel/shm_rmid_forced",
}

// isNoSetting picks the second names of other sysctls, and the loggers that
// modules register as they load.
func isNoSetting(file, name string) bool {
	return file == "/net/ipv4/conf/all/forwarding" || file == "/net/nf_conntrack_max" || file == "/net/netfilter/nf_log" ||
		name == "base_reachable_time" || name == "retrans_time"
}

var sysctlSpelling = strings.NewReplacer("/", ".", ".", "/")

func sysctlName(file string) string { return sysctlSpelling.Replace(file[1:]) }

func sysctls(ctx context.Context) ([]Entry, error) {
	var files []string
	values := map[string]string{}
	buffer := make([]byte, 16<<10)
	w := walk{visit: func(folder int, name, file string, _ int) (bool, error) {
		if isNoSetting(file, name) {
			return false, nil
		}
		var stat unix.Stat_t
		if err := unix.Fstatat(folder, name, &stat, 0); err != nil || isFolder(&stat) {
			return true, err
		}
		// Counters cannot be written, triggers cannot be read, and keys are root's alone.
		if stat.Mode&0o204 != 0o204 {
			return false, nil
		}
		value, err := kernelfs.ReadValue(folder, name, buffer)
		if err == nil {
			files, values[file] = append(files, file), strings.ReplaceAll(value, "\t", " ")
		}
		return false, err
	}}
	for _, top := range namespacedSysctls {
		if err := w.tree(ctx, "/proc/sys", top); err != nil {
			return nil, err
		}
	}
	found := make([]Entry, len(files))
	for i, file := range files {
		found[i] = Entry{Kind: Sysctl, Name: sysctlName(file), Value: values[file]}
		if leader := leaderOf(file, values); leader != "" {
			found[i].Follows = sysctlName(leader)
		}
	}
	return found, nil
}

// leaderOf gives the sysctl that sets this one too when it is written, if the two agree.
func leaderOf(file string, values map[string]string) string {
	const forward = "/net/ipv4/ip_forward"
	folder, name := path.Split(file)
	links := path.Dir(path.Clean(folder))
	var leader string
	switch {
	case file == "/net/ipv4/conf/all/accept_redirects":
		return when(values[file] != values[forward], forward)
	case links == "/net/ipv4/conf" && name == "forwarding":
		leader = forward
	case links == "/net/ipv6/conf":
		leader = when(slices.Contains(setForAllLinks, name), links+"/all/"+name)
	case path.Base(folder) != "all" && (links == "/net/ipv4/conf" || path.Base(links) == "neigh"):
		leader = links + "/default/" + name
	}
	return when(leader != file && values[leader] == values[file], leader)
}

var setForAllLinks = []string{"forwarding", "force_forwarding", "disable_ipv6", "disable_policy", "addr_gen_mode", "ignore_routes_with_linkdown"}
