package residue_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/selftest/testmachine"
)

const (
	patience = time.Minute
	poll     = 50 * time.Millisecond
)

type machine struct {
	*WithT
	*testmachine.Machine
	t testing.TB
}

func newMachine(t testing.TB) machine {
	return machine{WithT: NewWithT(t), Machine: testmachine.New(t), t: t}
}

// run does not wait for what the script leaves in the background.
func (m machine) run(script string) {
	m.t.Helper()
	cmd := m.Command(m.t.Context(), "bash", "-ec", script)
	cmd.Stderr = os.Stderr
	m.Expect(cmd.Run()).To(Succeed(), script)
}

func (m machine) take(options residue.Options) (snapshot *residue.Snapshot, err error) {
	options.FromInit = true
	err = m.Inside(func() (err error) {
		snapshot, err = residue.Take(m.t.Context(), options)
		return err
	})
	return snapshot, err
}

func (m machine) since(options residue.Options) func() (*residue.Snapshot, error) {
	before, err := m.take(options)
	m.Expect(err).NotTo(HaveOccurred())
	return func() (*residue.Snapshot, error) {
		after, err := m.take(options)
		if err != nil {
			return nil, err
		}
		return residue.Diff(before, after), nil
	}
}

func TestAProcessThatKeepsChangingItsPIDNeverLooksClean(t *testing.T) {
	m := newMachine(t)
	look := m.since(residue.Options{Kinds: []residue.Kind{residue.Process}})
	m.run(`perl -e 'exit if fork; while (1) { exit if fork }'`)
	for range 100 {
		if left, err := look(); err != nil {
			m.Expect(err).To(MatchError(ContainSubstring("ended before it could be read")))
		} else {
			m.Expect(left).NotTo(residue.BeClean())
		}
	}
}

func TestAProcessWhoseFirstThreadEndedIsListed(t *testing.T) {
	m := newMachine(t)
	exitThread := map[string]int{"amd64": 60, "arm64": 93}[runtime.GOARCH]
	if exitThread == 0 || m.Command(t.Context(), "perl", "-Mthreads", "-e1").Run() != nil {
		t.Skip("needs a perl with threads, on amd64 or arm64")
	}
	look := m.since(residue.Options{})
	m.run(fmt.Sprintf(`perl -Mthreads -e 'threads->create(sub { sleep })->detach; syscall(%d, 0)' &`, exitThread))
	m.Eventually(look, patience, poll).Should(residue.HaveResidue(residue.Process, `^perl \(pid \d+, first thread ended\) -Mthreads`))
}

func TestAProcessThatOnlyWaitsToBeReapedIsNotListed(t *testing.T) {
	m := newMachine(t)
	look := m.since(residue.Options{Kinds: []residue.Kind{residue.Process}})
	m.run(`perl -e 'fork or exit; exec "sleep", "1000"' &`)
	m.Eventually(look, patience, poll).Should(HaveField("Processes", ConsistOf(HaveField("Name", "sleep"))))
}

func TestFoldersNarrowTheLook(t *testing.T) {
	m := newMachine(t)
	m.run(`mkdir -p /tmp/pod/volume /tmp/pod/a/b; mount -t tmpfs v /tmp/pod/volume; touch /tmp/pod/volume/data; ln -s /tmp/pod /run/link`)
	paths := func(options residue.Options) (paths []string) {
		snapshot, err := m.take(options)
		m.Expect(err).NotTo(HaveOccurred())
		for _, file := range snapshot.Files {
			paths = append(paths, file.Path)
		}
		return paths
	}
	in := func(folders ...residue.Folder) residue.Options { return residue.Options{Folders: folders} }

	m.Expect(paths(in(residue.Folder{Path: "/tmp/pod", OneFilesystem: true}))).To(ConsistOf("/tmp/pod", "/tmp/pod/a", "/tmp/pod/a/b", "/tmp/pod/volume"))
	m.Expect(paths(in(residue.Folder{Path: "/run/link/", Depth: 1}))).To(ConsistOf("/run/link", "/run/link/a", "/run/link/volume"))
	m.Expect(paths(in(residue.Folder{Path: "/tmp/pod/a"}, residue.Folder{Path: "/tmp/pod/a/b"}))).To(ConsistOf("/tmp/pod/a", "/tmp/pod/a/b"))
	m.Expect(paths(in(residue.Folder{Path: "/tmp/absent/too"}))).To(BeEmpty())
	m.Expect(paths(residue.Options{Folders: []residue.Folder{{Path: "/tmp/pod"}}, Skip: []string{"/tmp/pod/a", "/tmp/pod/vol"}})).
		To(ConsistOf("/tmp/pod", "/tmp/pod/volume", "/tmp/pod/volume/data"))
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	m := newMachine(t)
	m.run(`mkdir -p /var/lib/cni/networks/net/10.0.0.2`)
	m.Expect(m.take(residue.Options{})).Error().To(MatchError(ContainSubstring("listing address leases")))
}
