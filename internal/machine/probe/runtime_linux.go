package probe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// ReadRuntime needs no client, so it works also while the runtime is down.
func ReadRuntime(context.Context, None) (Runtime, error) {
	var r Runtime
	err := InRoot(func() error {
		// A plugin's result is cached once it has ended, so the plugins come first.
		if err := r.readProcesses(); err != nil {
			return fmt.Errorf("reading what the runtime is doing: %w", err)
		}
		cached, err := cachedAttachments()
		if err != nil {
			return fmt.Errorf("reading CNI's results: %w", err)
		}
		r.Attachments = append(r.Attachments, cached...)
		if r.Pools, err = addressPools(); err != nil {
			return fmt.Errorf("reading the CNI configuration: %w", err)
		}
		if r.Peers, err = vethPeers(); err != nil {
			return fmt.Errorf("finding the other end of each veth: %w", err)
		}
		return nil
	})
	return r, err
}

// unlessGone drops the error of reading something that has just gone.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}

// readProcesses looks into the runtime and its children, and into no other process.
func (r *Runtime) readProcesses() error {
	processes, err := procfs.AllProcs()
	if err != nil {
		return err
	}
	stats := map[int]procfs.ProcStat{}
	for _, process := range processes {
		if stats[process.PID], err = process.Stat(); unlessGone(err) != nil {
			return err
		}
	}
	for _, process := range processes {
		var texts []string
		switch stat := stats[process.PID]; {
		case stat.Comm == "containerd":
			texts, err = process.FileDescriptorTargets()
			r.Unpacking = r.Unpacking || slices.ContainsFunc(texts, isLayerWork)
		case stat.State != "Z" && slices.Contains([]string{"containerd", "crio"}, stats[stat.PPID].Comm):
			texts, err = process.Environ()
			r.Attachments = append(r.Attachments, attachmentOfPlugin(texts)...)
		default:
			continue
		}
		if unlessGone(err) != nil {
			return err
		}
	}
	return nil
}

// containerd keeps a layer's blob open for as long as it has a temporary mount for it.
func isLayerWork(openFile string) bool {
	return strings.Contains(openFile, "/io.containerd.content.v1.content/") || strings.Contains(openFile, "/tmpmounts/")
}

// vethPeers moves its thread into the machine's network namespace for good.
func vethPeers() (map[int]string, error) {
	own, err := os.Open("/proc/1/ns/net")
	if err != nil {
		return nil, err
	}
	defer func() { _ = own.Close() }()
	if err := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, os.NewSyscallError("setns", err)
	}
	// Listing the links is what gives each peer's namespace an ID.
	links, err := netlink.LinkList()
	for errors.Is(err, netlink.ErrDumpInterrupted) {
		links, err = netlink.LinkList()
	}
	if err != nil {
		return nil, err
	}
	mounts, err := namespaceMountsByID()
	peers := map[int]string{}
	for _, link := range links {
		if mount, found := mounts[link.Attrs().NetNsID]; found && (link.Type() == "veth" || link.Type() == "netkit") {
			peers[link.Attrs().Index] = mount
		}
	}
	return peers, err
}

func namespaceMountsByID() (map[int]string, error) {
	table, err := os.Open("/proc/1/mountinfo")
	if err != nil {
		return nil, err
	}
	defer func() { _ = table.Close() }()
	mounts, err := mountinfo.GetMountsFromReader(table, func(m *mountinfo.Info) (skip, stop bool) {
		return m.FSType != "nsfs" || !strings.HasPrefix(m.Root, "net:"), false
	})
	if err != nil {
		return nil, err
	}
	paths := map[int]string{}
	for _, mount := range mounts {
		id := -1
		file, err := os.Open(mount.Mountpoint)
		if err == nil {
			id, err = netlink.GetNetNsIdByFd(int(file.Fd()))
			_ = file.Close()
		}
		// EINVAL: it was unmounted meanwhile, which leaves a plain file.
		if unlessGone(err) != nil && !errors.Is(err, unix.EINVAL) {
			return nil, fmt.Errorf("%s: %w", mount.Mountpoint, err)
		}
		if err == nil && id >= 0 {
			paths[id] = mount.Mountpoint
		}
	}
	return paths, nil
}
