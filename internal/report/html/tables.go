package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// table is one family's requirements by subject.
type table struct {
	report.Family
	Columns []column
	Rows    []row
}

type column struct {
	Subject string
	BuiltIn bool
}

type row struct {
	catalogue.Requirement
	Cells []cell
}

type cell struct {
	Subject string
	Entries []*entry
}

// Crowded reports whether the cell has too many cases to name those that are fine.
func (c cell) Crowded() bool { return len(c.Entries) > 6 }

func tables(families []report.Family, entries []*entry) []table {
	var all []table
	for _, family := range families {
		t := table{Family: family}
		for _, e := range entries {
			if e.Family == family.Name {
				t.Columns = report.AddOnce(t.Columns, column{e.Subject, e.BuiltIn})
			}
		}
		for _, requirement := range catalogue.All() {
			if requirement.Family != family.Name {
				continue
			}
			r := row{Requirement: requirement}
			for _, c := range t.Columns {
				r.Cells = append(r.Cells, cell{c.Subject, where(entries, func(e *entry) bool {
					return e.Requirement == requirement.ID && c == column{e.Subject, e.BuiltIn}
				})})
			}
			t.Rows = append(t.Rows, r)
		}
		all = append(all, t)
	}
	return all
}

// grid is one bootstrap's crash points, by stage and fault.
type grid struct {
	Subject string
	Faults  []string
	Stages  []stage
}

type stage struct {
	Name   string
	Points []point
}

// point sums up the requirements that were judged at one stage and fault.
type point struct {
	// Gravest is nil if the point was not tried.
	Gravest *entry
	Text    string
}

func grids(entries []*entry) []grid {
	swept := where(entries, func(e *entry) bool { return e.Point != nil })
	var subjects []string
	for _, e := range swept {
		subjects = report.AddOnce(subjects, e.Subject)
	}
	var all []grid
	for _, subject := range subjects {
		all = append(all, newGrid(subject, where(swept, func(e *entry) bool { return e.Subject == subject })))
	}
	return all
}

func newGrid(subject string, entries []*entry) grid {
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.Point.Order, b.Point.Order) })
	g := grid{Subject: subject}
	var stages []string
	for _, e := range entries {
		stages, g.Faults = report.AddOnce(stages, e.Point.Stage), report.AddOnce(g.Faults, e.Point.Fault)
	}
	slices.Sort(g.Faults)
	for _, name := range stages {
		s := stage{Name: name}
		for _, fault := range g.Faults {
			s.Points = append(s.Points, newPoint(where(entries, func(e *entry) bool { return e.Point.Stage == name && e.Point.Fault == fault })))
		}
		g.Stages = append(g.Stages, s)
	}
	return g
}

func newPoint(entries []*entry) point {
	if len(entries) == 0 {
		return point{}
	}
	gravest := slices.MinFunc(entries, func(a, b *entry) int {
		return cmp.Compare(slices.Index(byGravity, a.Status), slices.Index(byGravity, b.Status))
	})
	var names []string
	for _, e := range entries {
		if e.Status == gravest.Status {
			_, name, _ := strings.Cut(string(e.Requirement), ".")
			names = report.AddOnce(names, name)
		}
	}
	if gravest.Status == report.Passed {
		return point{gravest, counted(len(names), "requirement") + " passed"}
	}
	return point{gravest, label(gravest.Status) + ": " + strings.Join(names, ", ")}
}
