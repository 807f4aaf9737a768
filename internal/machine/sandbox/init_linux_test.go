package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// A process can have only one loop that waits for any child.
var testChildren = sync.OnceValue(reapChildren)

// newInit serves init's calls from the test's own process, which takes no root.
func newInit(t *testing.T) Client {
	client := Client{Socket: filepath.Join(t.TempDir(), "s")}
	listener, err := net.Listen("unix", client.Socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go unixrpc.Serve(listener, (&initProcess{children: testChildren()}).handle)
	return client
}

func TestExecGivesTheShellsExitCodes(t *testing.T) {
	client := newInit(t)
	for script, want := range map[string]int{"true": 0, "exit 7": 7, "kill -9 $$": 137} {
		if code, err := client.Exec(t.Context(), []string{"sh", "-c", script}, nil, nil, nil); err != nil || code != want {
			t.Errorf("%s: want %d, got %d, %v", script, want, code, err)
		}
	}
}

func TestExecGivesAllOutputAndDoesNotWaitForAnOrphan(t *testing.T) {
	input, keepOpen := io.Pipe()
	defer keepOpen.Close()
	var output bytes.Buffer
	// The orphan holds the output's pipe until the test ends.
	_, err := newInit(t).Exec(t.Context(), []string{"sh", "-c", "exec 3<&0; cat <&3 & head -c 300000 /dev/zero; echo end >&2"}, input, &output, &output)
	if err != nil || output.Len() != 300004 || !strings.HasSuffix(output.String(), "end\n") {
		t.Fatalf("got %d bytes, %v", output.Len(), err)
	}
}

func TestExecDoesNotTakeBrokenInputForItsEnd(t *testing.T) {
	broken := errors.New("broken")
	if _, err := newInit(t).Exec(t.Context(), []string{"cat"}, iotest.ErrReader(broken), nil, nil); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
}

func define(t *testing.T, client Client, service Service) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(client.Define(t.Context(), service, log), log.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Control(context.Background(), service.Name, Kill) })
}

func TestAServiceThatDiesComesBack(t *testing.T) {
	client := newInit(t)
	define(t, client, Service{Name: "sleeper", Args: []string{"sleep", "600"}})
	first, err := client.Control(t.Context(), "sleeper", Start)
	if err != nil || first.PID == 0 {
		t.Fatal(first, err)
	}
	err = syscall.Kill(first.PID, syscall.SIGKILL)
	now := first
	for ; err == nil && (now.PID == 0 || now.PID == first.PID); time.Sleep(20 * time.Millisecond) {
		now, err = client.Control(t.Context(), "sleeper", Query)
	}
	if want := (Status{Active: true, PID: now.PID, Deaths: 1, LastExitCode: 137}); err != nil || now != want {
		t.Fatalf("want %+v, got %+v, %v", want, now, err)
	}
}

func TestAServiceThatDiesBeforeItIsReadyFailsItsStart(t *testing.T) {
	client := newInit(t)
	define(t, client, Service{Name: "quitter", Args: []string{"sh", "-c", "exit 3"}, Notifies: true})
	if _, err := client.Control(t.Context(), "quitter", Start); err == nil || !strings.Contains(err.Error(), "code 3") {
		t.Fatalf("got %v", err)
	}
}

func TestSystemctl(t *testing.T) {
	client := newInit(t)
	define(t, client, Service{Name: "kubelet", Args: []string{"sleep", "600"}})
	for _, step := range []struct {
		args, prints string
		code         int
	}{
		{"daemon-reload", "", 0},
		{"is-active kubelet", "inactive", exitInactive},
		{"enable kubelet", "", 0},
		{"status kubelet", "Active: inactive", exitInactive},
		{"enable --now kubelet.service", "", 0},
		{"is-active kubelet", "active", 0},
		{"restart kubelet", "", 0},
		{"status kubelet", "Active: active", 0},
		{"stop kubelet", "", 0},
		{"is-active --quiet kubelet", "", exitInactive},
		{"status firewalld", "could not be found", exitNoSuchUnit},
		{"reboot", "", 1},
	} {
		var stdout strings.Builder
		code := client.Systemctl(t.Context(), strings.Fields(step.args), &stdout, io.Discard)
		if code != step.code || !strings.Contains(stdout.String(), step.prints) || step.prints == "" && stdout.Len() > 0 {
			t.Errorf("%s: got code %d and %q", step.args, code, &stdout)
		}
	}
}
