package footprint

import (
	"path"
	"regexp"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// The API server gives a pod a UUID, whose dashes the systemd cgroup driver
// turns into underscores. Kubelet gives a static pod a hash.
const uidPattern = `[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32}`

var (
	wholeUID  = regexp.MustCompile(`^(?:` + uidPattern + `)$`)
	cgroupUID = regexp.MustCompile(`pod(` + uidPattern + `)(?:$|/|\.slice)`)
	volumeUID = regexp.MustCompile(`/pods/(` + uidPattern + `)/volume`)
	// kubelet binds a pod's block volume to a file that is named after the pod, and
	// holds that open with a loop device.
	blockUID       = regexp.MustCompile(`/plugins/.+/volumeDevices/[^/]+/(?:[^/]+/)?(` + uidPattern + `)$`)
	temporaryMount = regexp.MustCompile(`/tmpmounts/(?:containerd-mount|ovl-idmapped)\d+(?:$|/)`)
)

const idLength = 64

// containerID finds the first 64 hexadecimal digits in a row. It runs on nearly
// every path of a node, where a regular expression would be most of the cost.
func containerID(text string) string {
	start := 0
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			start = i + 1
		} else if i+1-start == idLength {
			return text[start : i+1]
		}
	}
	return ""
}

// IsUID reports whether a name has the form of a pod's UID.
func IsUID(name string) bool { return wholeUID.MatchString(name) }

// IsStatic reports whether kubelet, and not the API server, gave out the UID.
func IsStatic(uid string) bool { return len(uid) == 32 }

// splitVolumePath finds the pods folder and the pod in the path of a volume or
// a subPath. Of nested ones it takes the outermost.
func splitVolumePath(mountPath string) (podsDir, uid string) {
	match := volumeUID.FindStringSubmatchIndex(mountPath)
	if match == nil {
		return "", ""
	}
	return mountPath[:match[2]-1], mountPath[match[2]:match[3]]
}

// volumePod gives the pod whose volume or block device a path is in.
func volumePod(file string) string {
	if _, uid := splitVolumePath(file); uid != "" || !strings.Contains(file, "/volumeDevices/") {
		return uid
	}
	// A staged volume is no one pod's, and may itself be named by a UUID.
	if match := blockUID.FindStringSubmatch(file); match != nil && !strings.Contains(file, "/volumeDevices/staging/") {
		return match[1]
	}
	return ""
}

// isTemporary reports whether containerd made the mount for a moment's work on an
// image. Docker's own containerd makes such mounts too.
func isTemporary(mountPath string) bool {
	return strings.Contains(mountPath, "/tmpmounts/") && !strings.Contains(mountPath, "/docker/") && temporaryMount.MatchString(mountPath)
}

// cgroupOwner finds the outermost pod in a cgroup's path, and the container
// beneath it. A node may itself run in a pod, so the node's own path is skipped.
func cgroupOwner(cgroup, nodeCgroup string) Owner {
	for {
		match := cgroupUID.FindStringSubmatchIndex(cgroup)
		if match == nil {
			return Owner{}
		}
		uid, rest := cgroup[match[2]:match[3]], cgroup[match[3]:]
		if !strings.Contains(nodeCgroup, uid) {
			return Owner{Pod: strings.ReplaceAll(uid, "_", "-"), Container: containerID(rest)}
		}
		cgroup = rest
	}
}

// shimContainer gives the container that a process looks after, if it is one of
// containerd's shims for Kubernetes or CRI-O's conmon.
func shimContainer(process residue.ProcessInfo) string {
	if len(process.Args) == 0 {
		return ""
	}
	switch program := path.Base(process.Args[0]); {
	case strings.HasPrefix(program, "containerd-shim") && flagValue(process.Args, "namespace") == "k8s.io":
		return flagValue(process.Args, "id")
	case program == "conmon" && strings.HasPrefix(flagValue(process.Args, "n"), "k8s_"):
		return flagValue(process.Args, "c")
	}
	return ""
}
