package residue_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// image is an overlay whose lower layer is older than its upper one by a tick of the clock.
const image = `cd /run; mkdir -p lower/{bin,share/app/deep/er}; touch lower/{top,bin/tool,share/app/{a,deep/{b,c,er/d}}}; sleep 0.05
mkdir upper work /image; mount -t overlay image -o lowerdir=lower,upperdir=upper,workdir=work /image
cd /tmp; echo one > file; mkdir folder; ln -s file link; mkfifo pipe; mknod zeros c 1 5
`

func TestDamageToFiles(t *testing.T) {
	for name, c := range map[string]struct {
		script     string
		wholeImage bool
		want       []string
	}{
		"removed":             {script: `rm /tmp/file`, want: []string{`/tmp/file \(4 bytes\): removed`}},
		"overwritten":         {script: `echo two > /tmp/file`, want: []string{`/tmp/file .*: changed \(content\)`}},
		"given away":          {script: `chown 1 /tmp/file; chmod u+s /tmp/file`, want: []string{`/tmp/file .*: changed \(mode, owner\)`}},
		"made sticky":         {script: `chmod +t /tmp/folder`, want: []string{`/tmp/folder .*: changed \(mode\)`}},
		"of another type":     {script: `rmdir /tmp/folder; touch /tmp/folder`, want: []string{`/tmp/folder .*: changed \(type\)`}},
		"pointed elsewhere":   {script: `ln -sfn pipe /tmp/link`, want: []string{`/tmp/link .*: changed \(target\)`}},
		"tidy work in images": {script: `cd /image; for d in . bin share/app/deep; do touch $d/x; rm $d/x; done; touch share/app/deep/new`},
		"work in a new overlay": {
			script: `cd /run; mkdir u w /tmp/new; mount -t overlay new -o lowerdir=lower,upperdir=u,workdir=w /tmp/new; rm /tmp/new/{top,bin/tool}`,
		},
		"the image's program": {script: `rm /usr/bin/yes /image/top`, want: []string{`/usr/bin/yes .*: removed`, `/image/top .*: removed`}},
		"the image's, rewritten": {
			script: `echo >> /image/bin/tool; chmod 700 /image/share`,
			want:   []string{`/image/bin/tool .*: changed \(rewritten\)`, `/image/share \(folder\): changed \(mode\)`},
		},
		"the image's folder, made anew": {script: `rm -r /image/bin; mkdir /image/bin`, want: []string{`/image/bin/tool .*: removed`}},
		"the image's tree":              {script: `rm -r /image/share`, want: []string{`/image/share \(folder\): removed`, `/image/share/app \(folder\): removed`}},
		"deep in the image": {
			script: `rm -r /image/share/app/deep/{b,er}`, want: []string{`/image/share/app/deep \(folder\): changed \(2 of its entries removed\)`},
		},
		"deep in a whole image": {
			script: `cd /image/share/app/deep; rm -r er; echo > c`, wholeImage: true,
			want: []string{`/image/share/app/deep/er \(folder\): removed`, `/image/share/app/deep/er/d .*: removed`, `/image/share/app/deep/c .*: changed \(rewritten\)`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.run(image)
			options := residue.Options{Kinds: []residue.Kind{residue.File}, Contents: true, Skip: []string{"/run"}}
			earlier := options
			if earlier.WholeImage = c.wholeImage; c.wholeImage {
				options.Skip = append(options.Skip, "/usr")
				earlier.Skip = options.Skip
			}
			before := m.look(earlier)
			m.run(c.script)
			m.Expect(residue.Damage(before, m.look(options))).To(lines(c.want...))
		})
	}
}

func TestWithContentsOnlyARealChangeCounts(t *testing.T) {
	m := newMachine(t)
	m.run(image + `truncate -s 1T huge`)
	options := residue.Options{Folders: []residue.Folder{{Path: "/tmp"}}, Contents: true}
	before := m.look(options)
	m.run(`cd /tmp; echo one > new; mv new file; ln -sfn file link; touch folder pipe`)
	after := m.look(options)
	m.Expect(residue.Diff(before, after)).To(residue.BeClean())
	m.Expect(residue.Damage(before, after)).To(BeEmpty())

	m.run(`cd /tmp; echo two > file; chown 1:2 folder; echo | dd of=huge conv=notrunc status=none`)
	after = m.look(options)
	m.Expect(residue.Damage(before, after)).To(lines(`/tmp/file .*\(content\)`, `/tmp/folder .*\(owner\)`, `/tmp/huge .*\(content\)`))
	m.Expect(residue.Diff(before, after).Items()).To(And(HaveLen(3), HaveEach(HaveField("Change", residue.Changed)), ContainElements(
		HaveField("Owner", "1:2"), HaveField("Hash", "27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a"),
	)))
}

func TestDamageToOtherKinds(t *testing.T) {
	m := newMachine(t)
	m.run(`ip link add v0 type veth peer name v1; for d in a b; do mkdir /run/$d; mount -t tmpfs $d /run/$d; done
		sleep 1000 & echo $! > /run/sleeper
		perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 1, LocalPort => 4321); sleep' & echo $! > /run/server`)
	options := residue.Options{Kinds: []residue.Kind{residue.Process, residue.Socket, residue.Mount, residue.Link}}
	m.Eventually(m.take, patience, poll).WithArguments(options).Should(And(residue.HaveResidue(residue.Socket, "4321"), residue.HaveResidue(residue.Process, "^sleep")))
	before := m.look(options)
	m.run(`ip link del v0; umount /run/a; mount -o remount,ro /run/b; kill $(cat /run/server); kill -STOP $(cat /run/sleeper)`)
	m.Eventually(func() []residue.Item { return residue.Damage(before, m.look(options)) }, patience, poll).Should(lines(
		`perl .*: ended`, `tcp .*: removed`, `/run/a .*: removed`, `v0 .*: removed`, `v1 .*: removed`,
		`/run/b .*: changed \(now read-only\)`, `sleep .*: changed \(stopped\)`,
	))
}

func TestFilesThatBecameReadOnlyWereNotRemoved(t *testing.T) {
	m := newMachine(t)
	m.run(`mkdir /run/volume; mount -t tmpfs volume /run/volume; touch /run/volume/data`)
	before := m.look(residue.Options{})
	m.run(`mount -o remount,ro /run/volume`)
	m.Expect(residue.Damage(before, m.look(residue.Options{}))).To(lines(`/run/volume .*: changed \(now read-only\)`))
}
