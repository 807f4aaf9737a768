package residue_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestNothingHides(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		kind   residue.Kind
		want   string
	}{
		"a daemon":          {`(setsid env -i sleep 4321 &)`, residue.Process, `^sleep \(pid \d+\) 4321$`},
		"a stopped process": {`setsid sh -c 'kill -STOP $$' &`, residue.Process, `^sh \(pid \d+, stopped\)`},
		"an odd name": {
			`n=$'/tmp/a) Z 1 (\n\xff'; cp /bin/bash "$n"; "$n" -c 'sleep 1000; :' &`, residue.Process, `^a\) Z 1 \(\\n\\xff \(pid`},
		"a program deleted, at a very long path": {
			`cd /tmp; for i in {1..30}; do d=$(printf %0200d $i); mkdir $d; cd $d; done; cp /bin/bash deep; ./deep -c 'rm deep; sleep 1000; :' &`,
			residue.Process, `^deep \(pid`},
		"a process in namespaces of its own": {`unshare --pid --fork --mount-proc sleep 4321 &`, residue.Process, `^sleep .* 4321$`},
		"a namespace with a process":         {`unshare --uts sleep 1000 &`, residue.Namespace, `^uts:\[\d+\], held by pid`},
		"a namespace with none":              {`touch /run/kept; unshare --net=/run/kept true`, residue.Namespace, `^net:.* mounted at /run/kept$`},
		"a socket in another namespace": {
			`unshare --net perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 1, LocalPort => 4321); sleep' &`,
			residue.Socket, `^tcp 0.0.0.0:4321 in net:\[\d+\], held by pid`},
		"a Unix socket with an odd path": {
			`perl -MIO::Socket -e '$s = IO::Socket::UNIX->new(Listen => 1, Local => "/tmp/a b\n\xff"); sleep' &`,
			residue.Socket, `^unix /tmp/a b\\n\\xff, held by pid`},
		"a mount with an odd path":     {`d=$'/tmp/a b\n\\'; mkdir "$d"; mount -t tmpfs odd "$d"`, residue.Mount, `^/tmp/a b\\n\\\\ \(tmpfs from odd\)`},
		"a file in the image's folder": {`echo > /usr/share/left`, residue.File, `^/usr/share/left `},
		"a folder in the image's":      {`mkdir /usr/local/bin/left`, residue.File, `^/usr/local/bin/left \(folder\)`},
		"a file made to look old":      {`mkdir /usr/lib/left; touch -d 2001-01-01 /usr/lib/left/x /usr/lib/left`, residue.File, `^/usr/lib/left/x `},
		"a change to the image's file": {`echo >> /etc/passwd`, residue.File, `^/etc/passwd `},
		"a mode changed in the image":  {`chmod 600 /etc/passwd`, residue.File, `^/etc/passwd `},
		"the image's file, moved":      {`mv /usr/bin/yes /usr/share/left`, residue.File, `^/usr/share/left `},
		"the image's file, linked":     {`ln /usr/bin/yes /usr/share/left`, residue.File, `^/usr/share/left `},
		"a file among the devices":     {`echo > /dev/left`, residue.File, `^/dev/left `},
		"a file beneath a read-only mount": {
			`mkdir /tmp/ro; mount -t tmpfs a /tmp/ro; mkdir /tmp/ro/rw; mount -t tmpfs b /tmp/ro/rw; mount -o remount,ro /tmp/ro; echo > /tmp/ro/rw/left`,
			residue.File, `^/tmp/ro/rw/left `},
		"a file where a covered mount was": {
			`mkdir -p /tmp/a/b; mount -t proc proc /tmp/a/b; mount -t tmpfs top /tmp/a; mkdir /tmp/a/b; echo > /tmp/a/b/left`,
			residue.File, `^/tmp/a/b/left `},
		"a TCP socket": {
			`perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 1, LocalPort => 4321); sleep' &`,
			residue.Socket, `^tcp 0.0.0.0:4321, held by pid`},
		"a UDP socket": {
			`perl -MIO::Socket -e '$s = IO::Socket::INET->new(Proto => "udp", LocalPort => 4321); sleep' &`,
			residue.Socket, `^udp 0.0.0.0:4321, held by pid`},
		"an abstract socket": {
			`perl -MIO::Socket -e '$s = IO::Socket::UNIX->new(Listen => 1, Local => "\0left"); sleep' &`,
			residue.Socket, `^unix @left, held by pid`},
		"a mount over another":    {`mount --bind /tmp /tmp`, residue.Mount, `^/tmp \(tmpfs from tmp\)`},
		"a file 300 folders deep": {`cd /tmp; perl -e 'mkdir "d" x 20 and chdir "d" x 20 for 1 .. 300; open F, ">left"'; touch /tmp/z`, residue.File, `^/tmp(/d+){300}/left `},
		"a link":                  {`ip link add left type veth peer name other`, residue.Link, `^left \(index \d+\)$`},
		"a lease in a configured folder": {
			`mkdir -p /etc/cni/net.d /run/ipam/net; echo '{"plugins":[{"ipam":{"dataDir":"/var/run/ipam"}}]}' > /etc/cni/net.d/a.conflist
			printf 'abc\r\neth0' > /run/ipam/net/10.0.0.2; touch /run/ipam/net/lock`,
			residue.Lease, `^10.0.0.2 in network net, for container abc$`},
		"a container's bundle": {
			`b=/run/containerd/io.containerd.runtime.v2.task/default/signer; mkdir -p $b; echo '{"process":{"args":["sign"]}}' > $b/config.json; printf 7 > $b/init.pid`,
			residue.Container, `^default/signer \(pid 7\) sign$`},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			look := m.since(residue.Options{})
			m.run(c.script)
			m.Eventually(look, patience, poll).Should(residue.HaveResidue(c.kind, c.want))
		})
	}
}

// The bundles are made up, after CRI-O's source.
func TestWhatCRIOHasStoppedIsNoContainer(t *testing.T) {
	m := newMachine(t)
	look := m.since(residue.Options{Kinds: []residue.Kind{residue.Container}})
	m.run(`bundle() { b=/run/containers/storage/overlay-containers/$1/userdata; mkdir -p $b; echo '{"annotations":{"'$2'":"u"}}' > $b/config.json; }
		pod=io.kubernetes.pod.uid; true & gone=$!; wait
		bundle live-sandbox $pod
		bundle stopped-sandbox $pod; touch $b/stopped
		bundle running $pod; echo 1 > $b/pidfile
		bundle ended $pod; echo $gone > $b/pidfile
		bundle pid-reused $pod; echo 1 > $b/pidfile
		d=/var/lib/containers/storage/overlay-containers/pid-reused/userdata; mkdir -p $d; printf 0 > $d/exit
		bundle of-podman other; echo $gone > $b/pidfile`)
	m.Expect(look()).To(HaveField("Containers", ConsistOf(HaveField("ID", "live-sandbox"), HaveField("ID", "running"), HaveField("ID", "of-podman"))))
}

// The hierarchy is the host's, from the test's own cgroup down.
func TestACgroupIsFound(t *testing.T) {
	m := newMachine(t)
	m.run(`mkdir /run/cgroup; unshare --cgroup mount -t cgroup2 cgroup /run/cgroup`)
	look := m.since(residue.Options{Kinds: []residue.Kind{residue.Cgroup}})
	defer m.run(`rmdir "$(cat /run/made)/left" "$(cat /run/made)"`)
	m.run(`mktemp -d /run/cgroup/aftermath-test-XXXXXX > /run/made; mkdir "$(cat /run/made)/left"`)
	m.Expect(look()).To(residue.HaveResidue(residue.Cgroup, `^/aftermath-test-\w+/left \(in /run/cgroup\)$`))
}

func TestTidyWorkLeavesNothing(t *testing.T) {
	m := newMachine(t)
	look := m.since(residue.Options{})
	m.run(`touch /usr/local/bin/x /usr/share/x /tmp/x; rm /usr/local/bin/x /usr/share/x /tmp/x
		mkdir /run/m; mount -t tmpfs m /run/m; umount /run/m; rmdir /run/m
		cat /etc/passwd > /dev/null; unshare --net --uts true`)
	m.Expect(look()).To(residue.BeClean())
}

func TestWorkBesideAFreshlyInstalledFileDoesNotMakeItResidue(t *testing.T) {
	m := newMachine(t)
	// The pause outlasts a tick of the clock that dates files.
	m.run(`cd /run; mkdir -p lower/share/package; touch lower/share/package/file; sleep 0.05
		mkdir upper work image; mount -t overlay image -o lowerdir=lower,upperdir=upper,workdir=work image`)
	look := m.since(residue.Options{Kinds: []residue.Kind{residue.File}, Skip: []string{"/run/lower", "/run/upper", "/run/work"}})
	m.run(`touch /run/lower/share/installed-later; touch /run/lower/share/package/too`)
	m.Expect(look()).To(residue.BeClean())
	m.run(`rm /run/lower/share/installed-later; touch /run/image/share/left`)
	m.Expect(look()).To(HaveField("Files", ConsistOf(HaveField("Path", "/run/image/share/left"))))
}
