package report

import "fmt"

// Grouped keeps only the first of the crash points that fail alike, and counts the others in it.
func Grouped(results []Result) []Result {
	var grouped []Result
	first := map[string]*Point{}
	for _, result := range results {
		if key := result.FailureKey(); key != "" {
			if first[key] != nil {
				first[key].Alike++
				continue
			}
			result.Point = new(*result.Point)
			result.Point.Alike, first[key] = 1, result.Point
		}
		grouped = append(grouped, result)
	}
	return grouped
}

// FailureKey is the same for the crash points that fail alike, and empty for any other result.
func (r Result) FailureKey() string {
	if r.Point == nil || r.Point.Failure == "" {
		return ""
	}
	return fmt.Sprint(r.Requirement, " ", r.Subject, " ", r.Status, " ", r.Point.Failure)
}

// HowMany says how common a grouped point's failure is.
func (p *Point) HowMany() string {
	if p == nil || p.Alike == 0 {
		return ""
	}
	text := fmt.Sprintf("%d of %d points fail in this way.", p.Alike, p.Tried)
	if p.Alike == 1 {
		text = fmt.Sprintf("1 of %d points fails in this way.", p.Tried)
	}
	if p.Total > p.Tried {
		text += fmt.Sprintf(" The subject has %d.", p.Total)
	}
	return text
}

// coverage says, for each subject and sort of fault, how many crash points were tried.
func (r *Report) coverage() []string {
	var lines []string
	for _, result := range r.Results {
		if p := result.Point; p != nil && p.Total > 0 {
			lines = AddOnce(lines, fmt.Sprintf("%s: %d of %d points", result.Subject, p.Tried, p.Total))
		}
	}
	return lines
}
