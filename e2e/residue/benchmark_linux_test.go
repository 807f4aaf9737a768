package residue_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// populate makes $1 times 100 processes, 100 mounts and 10,000 files.
const populate = `for (1 .. 100 * $ARGV[0]) {
	my $dir = "/run/load-$_";
	mkdir $dir and system("mount", "-n", "-t", "tmpfs", "load", $dir) == 0 or die;
	open(my $file, ">", "$dir/file-$_") or die for 1 .. 100;
	fork or exec "sleep", "infinity";
}`

// BenchmarkSnapshot looks for the default kinds, as the probe does.
func BenchmarkSnapshot(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprintf("x%d", scale), func(b *testing.B) {
			m := newMachine(b)
			m.run(fmt.Sprintf("perl -e '%s' %d", populate, scale))
			var snapshot *residue.Snapshot
			var err error
			for b.Loop() {
				if snapshot, err = m.take(residue.Options{}); err != nil {
					b.Fatal(err)
				}
			}
			m.Expect(len(snapshot.Processes)).To(BeNumerically(">=", 100*scale))
			m.Expect(len(snapshot.Mounts)).To(BeNumerically(">=", 100*scale))
			m.Expect(len(snapshot.Files)).To(BeNumerically(">=", 10_000*scale))
			b.ReportMetric(float64(len(snapshot.Files)), "files")
		})
	}
}

// fillTables makes $1 times 10,000 firewall rules, in chains of 100, and 1,000 routes.
const fillTables = `perl -e 'print "*filter\n"; for $c (1 .. 100 * $ARGV[0]) {
	print ":APP-$c - [0:0]\n";
	printf "-A APP-$c -d 10.%d.%d.$_ -p tcp --dport 80 -m comment --comment service-$c-$_ -j ACCEPT\n", $c / 256, $c % 256 for 1 .. 100;
} print "COMMIT\n"' $1 | iptables-nft-restore
perl -e 'printf "route add blackhole 10.%d.%d.0/24\n", $_ / 256, $_ % 256 for 1 .. 1000 * $ARGV[0]' $1 | ip -batch -`

// BenchmarkAllKinds adds full tables to the load of BenchmarkSnapshot.
func BenchmarkAllKinds(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprintf("x%d", scale), func(b *testing.B) {
			m := newMachine(b)
			m.run(fmt.Sprintf("set -o pipefail -- %d; perl -e '%s' $1\n%s", scale, populate, fillTables))
			var snapshot *residue.Snapshot
			began := processorTime(m)
			for b.Loop() {
				snapshot = m.look(residue.Options{Kinds: residue.AllKinds()})
			}
			b.ReportMetric(float64((processorTime(m)-began).Milliseconds())/float64(b.N), "cpu-ms/op")
			m.Expect(len(snapshot.Files)).To(BeNumerically(">=", 10_000*scale))
			m.Expect(len(snapshot.Items(residue.Firewall))).To(BeNumerically(">=", 10_000*scale))
			m.Expect(len(snapshot.Items(residue.Route))).To(BeNumerically(">=", 1000*scale))
		})
	}
}

// BenchmarkIdle shows what each kind costs on an empty machine, as while a subject is judged.
func BenchmarkIdle(b *testing.B) {
	m := newMachine(b)
	for _, kind := range residue.AllKinds() {
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				if _, err := m.take(residue.Options{Kinds: []residue.Kind{kind}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func processorTime(m machine) time.Duration {
	var usage syscall.Rusage
	m.Expect(syscall.Getrusage(syscall.RUSAGE_SELF, &usage)).To(Succeed())
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
