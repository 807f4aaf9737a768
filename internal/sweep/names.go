package sweep

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// word is what may be generated as one: a UUID; a number with its punctuation, as
// in a date or an address; or a run of letters, digits and underscores. A longer
// group of digits stands alone, since it may be hexadecimal and have letters next time.
const word = `\w*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{1,10}(?:[-:.T]\d{1,10})+\b|\w+`

var token = regexp.MustCompile(`(?s)` + word + `|.`)

const (
	wildcard = "*"
	// minStem keeps two random words that begin alike by chance from having a stem.
	minStem = 3
)

// Names knows which parts of names are generated anew in each run. It is a tree
// of the names' tokens.
type Names struct {
	// stable holds the tokens that every run has at this place.
	stable map[string]*Names
	// generated follows any other word that begins with the stem.
	generated *Names
	stem      string
	ends      bool
}

// LearnNames takes the names that each run had.
func LearnNames(runs ...[]string) *Names {
	split := make([][][]string, len(runs))
	for i, names := range runs {
		for _, name := range names {
			split[i] = append(split[i], token.FindAllString(name, -1))
		}
	}
	return learnTokens(split)
}

func learnTokens(runs [][][]string) *Names {
	n := &Names{stable: map[string]*Names{}}
	following := map[string][][][]string{}
	for i, names := range runs {
		for _, tokens := range names {
			if len(tokens) == 0 {
				n.ends = true
				continue
			}
			if following[tokens[0]] == nil {
				following[tokens[0]] = make([][][]string, len(runs))
			}
			following[tokens[0]][i] = append(following[tokens[0]][i], tokens[1:])
		}
	}

	var words []string
	afterWords := make([][][]string, len(runs))
	for first, rests := range following {
		// A word that a run lacks only because it has no names here is not thereby generated.
		lacking := false
		for i := range runs {
			lacking = lacking || len(rests[i]) == 0 && len(runs[i]) > 0
		}
		if !lacking || !isWord(first) {
			n.stable[first] = learnTokens(rests)
			continue
		}
		words = append(words, first)
		for i := range runs {
			afterWords[i] = append(afterWords[i], rests[i]...)
		}
	}
	if len(words) > 0 {
		n.generated, n.stem = learnTokens(afterWords), stemOf(words)
	}
	return n
}

func isWord(text string) bool {
	return text[0] == '_' || unicode.IsLetter(rune(text[0])) && text[0] < unicode.MaxASCII || unicode.IsDigit(rune(text[0]))
}

// stemOf gives the first letters that the words share, as "tmp" in Python's names.
func stemOf(words []string) string {
	first, last := slices.Min(words), slices.Max(words)
	if len(words) > 1 && len(first) > minStem && strings.HasPrefix(last, first[:minStem]) &&
		strings.ContainsFunc(first[:minStem], func(r rune) bool { return r > 'f' && r <= 'z' }) {
		return first[:minStem]
	}
	return ""
}

// Mask gives a name with "*" for its generated parts. A name that is like none that was learned stays as it is.
func (n *Names) Mask(name string) string {
	parts, known := n.follow(token.FindAllString(name, -1))
	if !known {
		return name
	}
	var masked strings.Builder
	for _, part := range parts {
		masked.WriteString(part.text)
		if part.generated {
			masked.WriteString(wildcard)
		}
	}
	return masked.String()
}

// Pattern gives a regular expression for the names that are masked as this one is.
func (n *Names) Pattern(name string) string {
	parts, known := n.follow(token.FindAllString(name, -1))
	if !known {
		parts = []part{{text: name}}
	}
	var pattern strings.Builder
	for _, part := range parts {
		pattern.WriteString(regexp.QuoteMeta(strings.ToValidUTF8(part.text, "\uFFFD")))
		if part.generated {
			pattern.WriteString("(?:" + word + ")")
		}
	}
	return "^" + pattern.String() + "$"
}

// part is a token, or the stem of a generated one.
type part struct {
	text      string
	generated bool
}

func (n *Names) follow(tokens []string) (parts []part, known bool) {
	if len(tokens) == 0 {
		return nil, n.ends
	}
	if next := n.stable[tokens[0]]; next != nil {
		if rest, known := next.follow(tokens[1:]); known {
			return append([]part{{text: tokens[0]}}, rest...), true
		}
	}
	if n.generated == nil || !isWord(tokens[0]) || !strings.HasPrefix(tokens[0], n.stem) {
		return nil, false
	}
	rest, known := n.generated.follow(tokens[1:])
	return append([]part{{text: n.stem, generated: true}}, rest...), known
}
