package residue

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Rule tolerates the items of one kind whose description matches. For a file
// it is enough that the path matches, with a closing slash if it is a folder.
// Only a pattern with the word "removed" or "ended" tolerates a Removed item:
// a rule for keeping logs must not excuse deleting those of others.
type Rule struct {
	Kind   Kind
	Match  *regexp.Regexp
	Reason string
}

// Covers reports whether the rule tolerates the item.
func (r Rule) Covers(item Item) bool {
	if r.Kind != item.Kind {
		return false
	}
	if pattern := r.Match.String(); item.Change == Removed && !strings.Contains(pattern, "removed") && !strings.Contains(pattern, "ended") {
		return false
	}
	if item.Kind == File && item.ID != "" {
		if r.Match.MatchString(item.ID) || isNewFolder(item) && r.Match.MatchString(item.ID+"/") {
			return true
		}
	}
	return r.Match.MatchString(item.Description)
}

// Untolerated returns the items that no rule covers. A folder on the way to a
// tolerated file is tolerated with it; what else it holds is not.
func Untolerated(found []Item, rules []Rule) []Item {
	var left []Item
	needed := map[string]bool{}
	for _, item := range found {
		if !slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Covers(item) }) {
			left = append(left, item)
		} else if item.Kind == File {
			for folder := path.Dir(item.ID); !needed[folder]; folder = path.Dir(folder) {
				needed[folder] = true
			}
		}
	}
	return slices.DeleteFunc(left, func(item Item) bool { return isNewFolder(item) && needed[item.ID] })
}

func isNewFolder(item Item) bool {
	return item.Kind == File && item.Mode.IsDir() && item.Change == ""
}
