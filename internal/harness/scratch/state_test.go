package scratch

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// madeUpMachine runs the named daemons, with all that may differ between machines drawn anew.
func madeUpMachine(t *rapid.T, daemons []string) *residue.Snapshot {
	snapshot := &residue.Snapshot{}
	pid := rapid.IntRange(2, 1000).Draw(t, "pid")
	for i, name := range daemons {
		random := rapid.StringMatching(`[0-9a-f]{8}`).Draw(t, "random")
		port, host := rapid.IntRange(firstEphemeralPort, 65535).Draw(t, "port"), rapid.IntRange(1, 254).Draw(t, "host")
		snapshot.Processes = append(snapshot.Processes, residue.ProcessInfo{PID: pid + i, Name: name, Args: []string{name, random}})
		snapshot.Containers = append(snapshot.Containers, residue.ContainerInfo{ID: random, Name: name, PodName: name + "-" + random})
		snapshot.Sockets = append(snapshot.Sockets,
			residue.SocketInfo{Protocol: "unix", Address: "/tmp/" + random, PID: pid + i},
			residue.SocketInfo{Protocol: "tcp", Address: fmt.Sprintf("192.0.2.%d:%d", host, port), PID: pid + i})
	}
	return snapshot
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The flag exists.
	m.Run()
}

func named(name string) *Machine {
	return &Machine{Host: &remote.Host{Machine: namedMachine{name: name}}}
}

type namedMachine struct {
	proxy.Machine
	name string
}

func (m namedMachine) Name() string { return m.name }

func takeCensus(looks []*residue.Snapshot, machine string) *sweep.Expectation {
	var run sweep.Run
	for _, look := range looks {
		run.Looks = append(run.Looks, named(machine).Running(look))
	}
	return sweep.Learn(run)
}

func departures(census *sweep.Expectation, snapshot *residue.Snapshot, machine string) []residue.Item {
	items, _ := census.Differences(named(machine).Running(snapshot))
	return items
}

func TestOnlyADoubledOrMissingDaemonDeparts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		daemons := rapid.SliceOfN(rapid.StringMatching(`[a-d]`), 1, 6).Draw(t, "daemons")
		census := takeCensus([]*residue.Snapshot{madeUpMachine(t, daemons)}, "scratch-1")
		if got := departures(census, madeUpMachine(t, rapid.Permutation(daemons).Draw(t, "order")), "scratch-2"); len(got) > 0 {
			t.Fatalf("the same daemons depart: %v", got)
		}
		for _, other := range [][]string{daemons[1:], append(slices.Clone(daemons), daemons[0]), append(slices.Clone(daemons), "e")} {
			got := departures(census, madeUpMachine(t, other), "scratch-2")
			for _, kind := range RunningKinds {
				if !slices.ContainsFunc(got, func(item residue.Item) bool { return item.Kind == kind }) {
					t.Fatalf("no %s of %q departs from %q", kind, other, daemons)
				}
			}
		}
	})
}

func TestWhatComesAndGoesMayBeThereOrNot(t *testing.T) {
	with := func(sleeps int) *residue.Snapshot {
		return &residue.Snapshot{Processes: slices.Repeat([]residue.ProcessInfo{{Name: "sleep"}}, sleeps)}
	}
	for _, looks := range [][]*residue.Snapshot{{with(0), with(1)}, {with(1), with(0)}} {
		for sleeps, want := range []int{0, 0, 2} {
			if got := departures(takeCensus(looks, "m"), with(sleeps), "m"); len(got) != want {
				t.Errorf("%d sleeps: got %v", sleeps, got)
			}
		}
	}
}

func TestAnotherPortOrAddressDeparts(t *testing.T) {
	on := func(address string) *residue.Snapshot {
		return &residue.Snapshot{Sockets: []residue.SocketInfo{{Protocol: "tcp", Address: address}}}
	}
	for _, address := range []string{"127.0.0.1:6444", "0.0.0.0:6443"} {
		if got := departures(takeCensus([]*residue.Snapshot{on("127.0.0.1:6443")}, "m"), on(address), "m"); len(got) != 2 {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
