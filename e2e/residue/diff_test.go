package residue_test

import (
	"io/fs"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestASnapshotDoesNotDifferFromItself(t *testing.T) {
	check(t, func(t *rapid.T, g *WithT) {
		snapshot := snapshots.Draw(t, "snapshot")
		g.Expect(residue.Diff(snapshot, snapshot)).To(residue.BeClean())
	})
}

func TestWhatWentAwayIsNoResidue(t *testing.T) {
	check(t, func(t *rapid.T, g *WithT) {
		g.Expect(residue.Diff(snapshots.Draw(t, "before"), &residue.Snapshot{Kinds: allKinds})).To(residue.BeClean())
	})
}

func TestADiffIsExactlyWhatIsNew(t *testing.T) {
	check(t, func(t *rapid.T, g *WithT) {
		before, after := snapshots.Draw(t, "before"), snapshots.Draw(t, "after")
		added := slices.DeleteFunc(after.Items(), func(item residue.Item) bool {
			return slices.ContainsFunc(before.Items(item.Kind), func(old residue.Item) bool { return old.ID == item.ID })
		})
		diff := residue.Diff(before, after)
		diff.Files = slices.DeleteFunc(diff.Files, func(file residue.FileInfo) bool { return file.Rewritten })
		g.Expect(diff.Items()).To(HaveExactElements(added))
	})
}

func TestAProcessIsItsPIDAndStartTime(t *testing.T) {
	g := NewWithT(t)
	only := func(p residue.ProcessInfo) *residue.Snapshot {
		return &residue.Snapshot{Kinds: allKinds, Processes: []residue.ProcessInfo{p}}
	}
	before := only(residue.ProcessInfo{PID: 7, StartTicks: 1, Name: "etcd"})
	g.Expect(residue.Diff(before, only(residue.ProcessInfo{PID: 7, StartTicks: 2, Name: "etcd"}))).NotTo(residue.BeClean())
	g.Expect(residue.Diff(before, only(residue.ProcessInfo{PID: 7, StartTicks: 1, Name: "renamed", PPID: 1}))).To(residue.BeClean())
}

func TestWhichChangesToAFileAreResidue(t *testing.T) {
	for name, c := range map[string]struct {
		mode    fs.FileMode
		change  func(*residue.FileInfo)
		residue bool
	}{
		"written, with mtime put back": {0, func(f *residue.FileInfo) { f.Changed++ }, true},
		"grown":                        {0, func(f *residue.FileInfo) { f.Size++ }, true},
		"replaced":                     {0, func(f *residue.FileInfo) { f.Inode++ }, true},
		"a link made anew":             {fs.ModeSymlink, func(f *residue.FileInfo) { f.Modified++ }, true},
		"a socket bound anew":          {fs.ModeSocket, func(f *residue.FileInfo) { f.Inode++ }, true},
		"a folder opened to all":       {fs.ModeDir, func(f *residue.FileInfo) { f.Mode |= 0o777 }, true},
		"a folder worked in":           {fs.ModeDir, func(f *residue.FileInfo) { f.Modified++; f.Changed++; f.Size++ }, false},
		"a device written to":          {fs.ModeDevice, func(f *residue.FileInfo) { f.Modified++; f.Changed++ }, false},
	} {
		before := residue.FileInfo{Path: "/a", Mode: c.mode}
		after := before
		c.change(&after)
		diff := residue.Diff(&residue.Snapshot{Files: []residue.FileInfo{before}}, &residue.Snapshot{Kinds: allKinds, Files: []residue.FileInfo{after}})
		NewWithT(t).Expect(residue.HaveResidue(residue.File, `^/a \(.*, changed\)$`).Match(diff)).To(Equal(c.residue), name)
	}
}

func TestACgroupInAFurtherHierarchyIsNew(t *testing.T) {
	in := func(hierarchies ...string) *residue.Snapshot {
		return &residue.Snapshot{Cgroups: []residue.CgroupInfo{{Path: "/pod", Hierarchies: hierarchies}}}
	}
	NewWithT(t).Expect(residue.Diff(in("/cpu"), in("/cpu", "/pids")).Cgroups).To(Equal(in("/pids").Cgroups))
}

func TestDamageIsWhatADiffTheOtherWayAdds(t *testing.T) {
	check(t, func(t *rapid.T, g *WithT) {
		before, after := snapshots.Draw(t, "before"), snapshots.Draw(t, "after")
		keys := func(items []residue.Item, change residue.Change) (keys []string) {
			for _, item := range items {
				if item.Change == change {
					keys = append(keys, item.Key())
				}
			}
			return keys
		}
		g.Expect(residue.Damage(before, before)).To(BeEmpty())
		g.Expect(keys(residue.Damage(before, after), residue.Removed)).To(ConsistOf(keys(residue.Diff(after, before).Items(), "")))
	})
}

func TestAddingOrDeletingRulesChangesNoOrder(t *testing.T) {
	chain := func(rules []string) *residue.Snapshot {
		s, copies := &residue.Snapshot{}, map[string]int{}
		for _, rule := range rules {
			s.Entries = append(s.Entries, residue.Entry{Kind: residue.Firewall, Chain: "chain", Name: rule, Copy: copies[rule]})
			copies[rule]++
		}
		return s
	}
	check(t, func(t *rapid.T, g *WithT) {
		all := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"})).Draw(t, "rules")
		some := slices.DeleteFunc(slices.Clone(all), func(string) bool { return rapid.Bool().Draw(t, "deleted") })
		g.Expect(residue.Damage(chain(some), chain(all))).To(BeEmpty())
		g.Expect(residue.Diff(chain(some), chain(all)).Items()).To(HaveLen(len(all) - len(some)))
		g.Expect(residue.Diff(chain(all), chain(some)).Items()).To(BeEmpty())
	})
}
