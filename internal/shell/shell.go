// Package shell quotes text for commands that someone will paste into a shell.
package shell

import (
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Both leave the newline out, which a shell would drop from printf's output.
var (
	unprintable = regexp.MustCompile(`(?:[^\PC\n]|\x{FFFD})+`)
	beyondASCII = regexp.MustCompile(`[^ -~\n]+`)
)

// Word makes text one word for any POSIX shell. It has no control character but newlines.
func Word(text string) string { return quote(text, unprintable) }

// ASCIIWord makes text one word of printable ASCII. One with a newline needs bash.
func ASCIIWord(text string) string {
	return strings.ReplaceAll(quote(text, beyondASCII), "\n", `'$'\n''`)
}

func quote(text string, escaped *regexp.Regexp) string {
	return escaped.ReplaceAllStringFunc(shellescape.Quote(text), func(raw string) string {
		var octal strings.Builder
		for _, b := range []byte(raw) {
			fmt.Fprintf(&octal, `\%03o`, b)
		}
		return `'"$(printf '` + octal.String() + `')"'`
	})
}
