package footprint

import (
	"fmt"
	"path"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/shell"
)

// Each remedy ends in a command for the node, after a colon. The command fails
// rather than do harm if the node has changed since the look.

func stopRemedy(owner Owner) string {
	if owner.Pod == "" {
		return "let the runtime remove the sandbox: crictl rmp --force " + shell.ASCIIWord(owner.Container)
	}
	return "let the runtime stop the pod: crictl pods --quiet --label " +
		shell.ASCIIWord("io.kubernetes.pod.uid="+owner.Pod) + " | xargs -r crictl rmp --force"
}

func processRemedy(owner Owner, process residue.ProcessInfo) string {
	if owner.Pod != "" {
		return stopRemedy(owner)
	}
	return fmt.Sprintf("end the shim, if the PID is still its own and it has no child: grep -qF -- %s /proc/%d/cmdline && ! pgrep -P %[2]d && kill %[2]d",
		shell.ASCIIWord(owner.Container), process.PID)
}

func mountRemedy(mount residue.MountInfo) string {
	return "unmount it, which keeps the data behind it: umount -- " + shell.ASCIIWord(mount.Path)
}

// rm's --one-file-system does not notice a bind mount of the same filesystem,
// and a subPath often is one. So the mount table is asked.
func folderRemedy(owner Owner, folder residue.FileInfo) string {
	return fmt.Sprintf(`unmount all beneath it first, and kubelet should remove it; if it does not: [ "$(grep -cF %s /proc/self/mountinfo)" = 0 ] && rm -r -- %s`,
		shell.ASCIIWord(owner.Pod), shell.ASCIIWord(folder.Path))
}

func cgroupRemedy(cgroup residue.CgroupInfo) string {
	var dirs []string
	for _, hierarchy := range cgroup.Hierarchies {
		dirs = append(dirs, shell.ASCIIWord(path.Join(hierarchy, cgroup.Path)))
	}
	return "remove it, which the kernel refuses while it is in use: rmdir -- " + strings.Join(dirs, " ")
}

func loopRemedy(owner Owner, loop residue.Entry) string {
	return fmt.Sprintf("detach it, if its file is still the pod's; the kernel waits until it is unused: grep -qF %s /sys/block/%s/loop/backing_file && %s",
		shell.ASCIIWord(owner.Pod), path.Base(lastWord(loop.Remedy)), loop.Remedy)
}

func sameLease(lease residue.LeaseInfo) string {
	if lease.ContainerID == "" {
		return fmt.Sprintf("[ ! -s %s ]", shell.ASCIIWord(lease.Path))
	}
	return fmt.Sprintf("grep -qF -- %s %s", shell.ASCIIWord(lease.ContainerID), shell.ASCIIWord(lease.Path))
}

func leaseRemedy(lease residue.LeaseInfo) string {
	return fmt.Sprintf("once its sandbox is gone, free the address if no other has taken it: %s && rm -- %s", sameLease(lease), shell.ASCIIWord(lease.Path))
}
