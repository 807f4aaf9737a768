package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aftermath-e2e/aftermath/internal/filelock"
)

func TestNodesGetNamesAndAddressesOfTheirOwn(t *testing.T) {
	h := &hub{machines: map[int]*machine{}}
	add := func(name string) (netip.Prefix, error) {
		m := &machine{id: len(h.machines)}
		link, err := h.reserve(m, name)
		if err != nil {
			return netip.Prefix{}, err
		}
		h.machines[m.id] = m
		return link.Address, nil
	}
	seen := map[netip.Prefix]bool{}
	for i := range slots {
		address, err := add(fmt.Sprint("node-", i))
		if err != nil || seen[address] {
			t.Fatalf("node %d got %s, %v", i, address, err)
		}
		seen[address] = true
	}
	for name, want := range map[string]string{"node-3": "already", "one-more": "room for", "../etc": "no node name", "": "no node name"} {
		if _, err := add(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want an error with %q, got %v", name, want, err)
		}
	}
	delete(h.machines, 3)
	if _, err := add("node-3"); err != nil {
		t.Errorf("a released node's name and address are free again, but: %v", err)
	}
}

func TestAwaitGivesTheLastStateThatItSaw(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	state := errors.New("no network")
	err := await(ctx, "it", func(context.Context) error {
		defer func() { state = nil }()
		if state != nil {
			return state
		}
		cancel()
		return ctx.Err()
	})
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "no network") {
		t.Fatalf("got %v", err)
	}
}

func TestLogsAreCutToWholeLines(t *testing.T) {
	dir, line := t.TempDir(), strings.Repeat("x", 999)+"\n"
	path := filepath.Join(dir, "long.log")
	if err := os.WriteFile(path, []byte(strings.Repeat(line, 2000)+"last\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	logs, err := collectLogs(dir)
	if err != nil || len(logs) != 1 || string(logs[0].Content) != strings.Repeat(line, savedBytes/len(line))+"last\n" {
		t.Fatalf("got %d logs, %v", len(logs), err)
	}
	if quoted := tail(path); !strings.HasSuffix(quoted, "last") || len(quoted) > quotedLines*(quotedWidth+5) {
		t.Errorf("quoted %q", quoted)
	}
	if quoted := tail(path + "-absent"); !strings.Contains(quoted, "cannot be read") {
		t.Errorf("quoted %q", quoted)
	}
}

func TestAFolderIsLiveWhileItIsLocked(t *testing.T) {
	dir := Dir(t.TempDir())
	unlock, err := filelock.Take(t.Context(), string(dir))
	if err != nil || !dir.Live() {
		t.Fatalf("not live under a lock: %v", err)
	}
	if unlock(); dir.Live() {
		t.Fatal("live with no lock")
	}
	if err := dir.Stop(t.Context()); err == nil || !strings.Contains(err.Error(), "aftermath down") {
		t.Fatalf("a folder that stays must be reported, got %v", err)
	}
}
