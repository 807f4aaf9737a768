package supervisor

import (
	"crypto/rand"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	runtimeDir = "/run"
	dirPrefix  = "aftermath-cluster-"
)

// Dir is a cluster's folder on the host. It belongs to root, and the warden
// holds a lock on it. The sockets and the kubeconfig in it are the user's.
type Dir string

// NewDir names a folder for a new cluster.
func NewDir() Dir {
	return Dir(filepath.Join(runtimeDir, dirPrefix+strings.ToLower(rand.Text()[:8])))
}

// Dirs lists the folders of all clusters on the host, live or dead.
func Dirs() []Dir {
	paths, _ := filepath.Glob(filepath.Join(runtimeDir, dirPrefix+"*")) // the pattern is valid
	dirs := make([]Dir, len(paths))
	for i, path := range paths {
		dirs[i] = Dir(path)
	}
	return dirs
}

// Kubeconfig is the path of the administrator's kubeconfig.
func (d Dir) Kubeconfig() string { return d.file("kubeconfig") }

// Trial is the folder of the trial's cluster that was answered with a Machine's ID.
func (d Dir) Trial(id int) Dir { return Dir(d.file("trial-" + strconv.Itoa(id))) }

// Log is the path of what the supervisor itself has printed.
func (d Dir) Log() string { return d.file("supervisor.log") }

func (d Dir) name() string            { return filepath.Base(string(d)) }
func (d Dir) file(name string) string { return filepath.Join(string(d), name) }
func (d Dir) socket() string          { return d.file("hub.sock") }

// stopPipe takes one byte to end the cluster, from any release and in any state.
func (d Dir) stopPipe() string { return d.file("stop") }

// keptMarker says that the cluster outlives its owner, and holds its fingerprint.
func (d Dir) keptMarker() string { return d.file("kept") }

// cgroupRecord is written before the cgroups are made, for whoever sweeps.
func (d Dir) cgroupRecord() string { return d.file("cgroups.json") }

// loopRecord tells whoever sweeps which loop devices are a machine's.
func (d Dir) loopRecord(machine string) string { return d.file("loops-" + machine + ".json") }

// state is in memory, and visible only in the hub's mount namespace.
func (d Dir) state(names ...string) string {
	return filepath.Join(append([]string{d.file("state")}, names...)...)
}
