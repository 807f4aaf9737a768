package trace_test

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

type machine struct {
	testing.TB
	*remotetest.Machine
	host *remote.Host
}

func newMachine(t testing.TB) machine {
	m := remotetest.NewMachine(t)
	return machine{t, m, m.Attach(t)}
}

func (m machine) trace(request trace.Request, args ...string) trace.Record {
	m.Helper()
	request.Command.Args, request.Command.Dir, request.Limit = args, "/var", 2*time.Minute
	if request.ExitLimit == 0 {
		request.ExitLimit = time.Minute
	}
	record, err := remote.Call[trace.Record](m.Context(), m.host, "trace", request)
	if err != nil {
		m.Fatal(err)
	}
	if request.Fault == nil && !record.Succeeded() {
		m.Fatalf("it %s: %s", record.Ending(), record.Output)
	}
	return record
}

func (m machine) shell(script string) string {
	m.Helper()
	var out strings.Builder
	if err := m.Exec(m.Context(), proxy.Command{Args: []string{"bash", "-c", script}, Stdout: &out, Stderr: &out}); err != nil {
		m.Fatal(err, out.String())
	}
	return strings.TrimSpace(out.String())
}

func listed(steps []trace.Step) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(step.Stage, " ", step.Call, " ", step.Path, " ", step.Ordinal, " ", step.Program)))
	}
	return strings.Join(lines, "\n")
}

func after(kind trace.FaultKind, call, path string, ordinal int) trace.Request {
	return trace.Request{Fault: &trace.Fault{Kind: kind, After: &trace.StepMatch{Call: call, Path: path, Ordinal: ordinal}}}
}

func TestAScriptsStepsAreListedByStage(t *testing.T) {
	const script = `echo stage one; mkdir -p /var/run/app; mkdir -p /run/app; echo a >new; echo b >>new; : >>new
		echo stage two; mv new old; echo c >old; rmdir /run 2>/dev/null; echo d >/dev/stderr; chmod 644 old
		ip route add blackhole 192.0.2.0/24; ip route add blackhole 192.0.2.0/24; ip route; iptables-nft -N APP; iptables-nft -S`
	const want = `one start mkdir 1 bash
one mkdir /run/app 1 mkdir
one start mkdir 2 bash
one create /var/new 1 bash
one write /var/new 1 bash
one write /var/new 2 bash
two start mv 1 bash
two rename /var/old 1 mv
two truncate /var/old 1 bash
two write /var/old 1 bash
two start rmdir 1 bash
two start chmod 1 bash
two start ip 1 bash
two netlink route 1 ip
two start ip 2 bash
two start ip 3 bash
two start iptables-nft 1 bash
two netlink firewall 1 iptables-nft
two start iptables-nft 2 bash`
	for _, form := range []string{"umask 22; %s", "umask 22; { read -rt 0.3 <> <(:); %s; } | cat"} {
		record := newMachine(t).trace(trace.Request{Steps: true, StageLine: `^stage (\S+)`}, "bash", "-c", fmt.Sprintf(form, script))
		steps := slices.DeleteFunc(record.Steps, func(s trace.Step) bool { return s.Path == "cat" })
		if got := listed(steps); got != want || !slices.Equal(record.Temporary, []string{"/var/new"}) {
			t.Errorf("%s: temporary %q, steps:\n%s", form, record.Temporary, got)
		}
	}
}

// Each line of this program is one step.
var pythonSteps = []struct{ step, code, done string }{
	{"mkdir /var/d", `os.mkdir("d")`, `[ -d d ]`},
	{"create /var/d/a", `f = os.open("d/a", os.O_CREAT | os.O_RDWR)`, `[ -e d/a -o -e d/b ]`},
	{"write /var/d/a", `os.write(f, b"abc")`, `[ -s d/a -o -s d/b ]`},
	{"truncate /var/d/a", `os.ftruncate(f, 1)`, `[ "$(cat d/[ab])" = a ]`},
	{"chmod /var/d/a", `os.fchmod(f, 0o400)`, `[ "$(stat -c %a d/[ab])" = 400 ]`},
	{"chown /var/d/a", `os.chown("d/a", 7, -1)`, `[ "$(stat -c %u d/[ab])" = 7 ]`},
	{"rename /var/d/b", `os.rename("d/a", "d/b")`, `[ -e d/b ]`},
	{"link /var/l", `os.symlink("d", "l")`, `[ -L l ]`},
	{"remove /var/run", `os.remove("run")`, `[ ! -L run ]`},
	{"mount /mnt", `c.mount(b"x", b"/mnt", b"tmpfs", 0, None)`, `mountpoint /mnt`},
	{"unmount /tmp", `c.umount(b"/tmp")`, `! mountpoint /tmp`},
	{"ipc shared-memory", `c.shmget(7, 4096, 0o1600); c.shmget(7, 4096, 0o1600)`, `grep 4096 /proc/sysvipc/shm`},
	{"create /var/s", `s = socket.socket(socket.AF_UNIX); s.bind("s"); s.listen()`, `[ -S s ]`},
	{"connect /var/s", `socket.socket(socket.AF_UNIX).connect("/var/s")`, ``},
	{"signal bash", `os.kill(1, 0); os.kill(1, 18)`, ``},
	{"start touch", `os.execv("/bin/touch", ["touch", "end"])`, ``},
	{"create /var/end", ``, `[ -e end ]`},
}

func TestAFaultLeavesTheStateUpToItsStep(t *testing.T) {
	program, look := "import ctypes, os, socket\nc = ctypes.CDLL(None)\n", "cd /var\n"
	var want []string
	for _, line := range pythonSteps {
		program, want = program+line.code+"\n", append(want, line.step)
		if line.done != "" {
			look += fmt.Sprintf("{ %s; } &>/dev/null && echo %s\n", line.done, line.step)
		}
	}
	args := []string{"/usr/bin/python3", "-BS", "-c", program}
	var got []string
	for _, step := range newMachine(t).trace(trace.Request{Steps: true}, args...).Steps {
		got = append(got, step.Call+" "+step.Path)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}

	state := ""
	for i, line := range pythonSteps {
		if line.done != "" {
			state += line.step + "\n"
		}
		m, kind := newMachine(t), []trace.FaultKind{trace.Kill, trace.Term, trace.Child, trace.Freeze}[i%4]
		call, path, _ := strings.Cut(line.step, " ")
		record := m.trace(after(kind, call, regexp.QuoteMeta(path), 1), args...)
		if got := m.shell(look + "true"); record.Landing == nil || record.Succeeded() || got != strings.TrimSpace(state) {
			t.Errorf("%s after %s: landing %v, it %s, done:\n%s", kind, line.step, record.Landing, record.Ending(), got)
		}
	}
}

const threads, filesEach = 4, 150

// TestMain is also a Go program whose threads make files in a hail of SIGURG.
func TestMain(m *testing.M) {
	if os.Args[0] != "/opt/threads" {
		os.Exit(m.Run())
	}
	var group sync.WaitGroup
	for thread := range threads {
		group.Go(func() {
			runtime.LockOSThread()
			tid := syscall.Gettid()
			go func() {
				for syscall.Tgkill(os.Getpid(), tid, syscall.SIGURG) == nil {
					time.Sleep(time.Millisecond)
				}
			}()
			for i := range filesEach {
				if err := os.WriteFile(fmt.Sprint("f", thread, "-", i), []byte("x"), 0o600); err != nil {
					panic(err)
				}
			}
		})
	}
	group.Wait()
}

func TestThreadsAreCountedOnce(t *testing.T) {
	m := newMachine(t)
	self, err := os.Open("/proc/self/exe")
	if err == nil {
		err = m.Exec(t.Context(), proxy.Command{Args: []string{"sh", "-c", "cat >/opt/threads; chmod +x /opt/threads"}, Stdin: self})
	}
	if err != nil {
		t.Fatal(err)
	}
	record := m.trace(trace.Request{Steps: true}, "/opt/threads")
	if record.StepCount != 2*threads*filesEach || slices.ContainsFunc(record.Steps, func(s trace.Step) bool { return s.Ordinal != 1 }) {
		t.Errorf("%d steps:\n%s", record.StepCount, listed(record.Steps))
	}
	m.shell("rm /var/f*")
	m.trace(after(trace.Kill, "create", `/var/f2-\d+`, 140), "/opt/threads")
	if got := m.shell("cd /var; ls f2-* | wc -l; cat f2-* | wc -c"); got != "140\n139" {
		t.Errorf("files and bytes: %q", got)
	}
}

func TestADaemonWorksAfterTheRunAndCanBeTracedAgain(t *testing.T) {
	m := newMachine(t)
	m.trace(after(trace.Kill, "create", "/var/end", 1), "bash", "-c", `mkfifo ask answer
		setsid -f bash -c 'echo >answer; for i in 1 2; do read -r name <ask; touch $name; echo >answer; done'; read -r <answer; : >end`)
	m.shell("cd /var; timeout 60 sh -c 'echo one >ask; cat answer'; test -e one")
	record := m.trace(trace.Request{Steps: true, Helper: "^touch two"}, "sh", "-c", "echo two >ask; cat answer; test -e two")
	if len(record.Sightings) != 1 {
		t.Errorf("sightings: %v", record.Sightings)
	}
	m.shell("timeout 60 sh -c 'while grep -qa pass-call[s] /proc/[0-9]*/cmdline; do sleep 0.1; done'")
}

func TestFreezeStopsTheWholeMachine(t *testing.T) {
	m := newMachine(t)
	m.shell("setsid -f sleep 1000 &>/dev/null")
	m.trace(after(trace.Freeze, "mkdir", "/var/a", 1), "bash", "-c", "mkdir a b; :")
	m.shell(`timeout 60 sh -c 'until [ $(cat /proc/[0-9]*/stat | grep -cE "\((sleep|bash|mkdir)\) T") = 3 ]; do sleep 0.1; done'; [ ! -e /var/b ]`)
}

func TestFaultsThatMissOrStall(t *testing.T) {
	m := newMachine(t)
	if record := m.trace(after(trace.Kill, "mkdir", "/var/a", 1), "mkdir", "ab"); record.Landing != nil || !record.Succeeded() {
		t.Errorf("a step that never came: %+v", record)
	}
	request := after(trace.Child, "mkdir", "/var/a", 1)
	request.ExitLimit = 200 * time.Millisecond
	if record := m.trace(request, "sh", "-c", "mkdir a || sleep 1000"); !record.Overdue || record.Took > time.Minute {
		t.Errorf("a stall: %+v", record)
	}
	_, err := remote.Call[trace.Record](t.Context(), m.host, "trace", trace.Request{Steps: true, Command: probe.Command{Args: []string{"/absent"}}})
	if err == nil || !strings.Contains(err.Error(), "/absent") {
		t.Errorf("a missing program: %v", err)
	}
}

func TestASignalFailsNoCall(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 lets a tracer have a call repeated")
	}
	record := newMachine(t).trace(trace.Request{Steps: true}, "/usr/bin/python3", "-BS", "-c", `import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
for i in range(1000): os.mkdir(str(i))
signal.setitimer(signal.ITIMER_REAL, 0)`)
	if record.StepCount != 1000 {
		t.Errorf("%d steps", record.StepCount)
	}
}

func TestASubjectMayGainPrivilegesAndAddAFilter(t *testing.T) {
	record := newMachine(t).trace(trace.Request{Steps: true}, "/usr/bin/python3", "-BS", "-c", `import ctypes, os, struct
assert "NoNewPrivs:\t0" in open("/proc/self/status").read()
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 1, ctypes.addressof(allow))) == 0
os.mkdir("a")`)
	if got := listed(record.Steps); got != "mkdir /var/a 1 python3" {
		t.Error(got)
	}
}

func TestWatchFilesKeepsInStepWithStages(t *testing.T) {
	request := trace.Request{WatchFiles: true, StageLine: `^stage (\S+)`, Fault: &trace.Fault{Kind: trace.Kill, Stage: "b", Visit: 1, At: trace.Moment{Count: 1}}}
	record := newMachine(t).trace(request, "sh", "-c", "echo stage a; : >a; echo stage b; : >b")
	if got := fmt.Sprint(record.Changes); got != "[{/var/a created false}]" {
		t.Error(got)
	}
}

func TestWatchFilesListsWhatDiffers(t *testing.T) {
	m := newMachine(t)
	m.shell("cd /var; for f in same grown gone moved; do echo a >$f; done; ln -s grown link")
	record := m.trace(trace.Request{WatchFiles: true}, "sh", "-c", "echo a >same; echo b >>link; rm gone; mkdir d; mv moved d; : >t; rm t")
	const want = "[{/var/d created true} {/var/d/moved created false} {/var/gone removed false} {/var/grown changed false} {/var/moved removed false}]"
	if got := fmt.Sprint(record.Changes); got != want {
		t.Error(got)
	}
}

func BenchmarkNewFiles(b *testing.B) {
	for name, request := range map[string]trace.Request{"untraced": {}, "steps": {Steps: true, StageLine: "^stage"}, "files": {WatchFiles: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				m := newMachine(b)
				b.StartTimer()
				m.trace(request, "bash", "-c", "echo stage; for ((i = 0; i < 100000; i++)); do echo $i >$i; done")
			}
		})
	}
}

func TestAStepKnowsOfTheSyncsBeforeIt(t *testing.T) {
	const script = `echo a >a; sync a; echo b >b; sync; mkdir c; echo d >d; dd if=a of=e oflag=dsync status=none`
	var got []string
	for _, step := range newMachine(t).trace(trace.Request{Steps: true}, "bash", "-c", script).Steps {
		if step.Call == "write" {
			got = append(got, fmt.Sprint(step.Path, " ", step.Syncs))
		}
	}
	if want := []string{"/var/a 0", "/var/b 1", "/var/d 2", "/var/e 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
