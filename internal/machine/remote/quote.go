package remote

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// errorLines are the looks of a line that names an error, the surest first.
var errorLines = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^\W*(panic|fatal|error)\b|\b(panic|fatal|\w*error|\w*exception): |^F\d{4} |level\W{1,3}(fatal|panic)\b`),
	regexp.MustCompile(`(?i)\b(failed|cannot|can't|could not|unable to|not found|no such|denied|refused|in use)\b|^E\d{4} |level\W{1,3}error\b`),
}

var warning = regexp.MustCompile(`(?i)^\W*warn|^[IW]\d{4} |level\W{1,3}(debug|info|warn)`)

// ErrorLine picks the first line of some output that names an error, since later
// ones tend to follow from it. If none does, it gives the last line.
func ErrorLine(output string) string {
	lines := strings.FieldsFunc(strings.TrimSpace(probe.ColourCode.ReplaceAllString(output, "")), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, looks := range errorLines {
		for _, line := range lines {
			if looks.MatchString(line) && !warning.MatchString(line) {
				return strings.TrimSpace(line)
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// Quote words some output for an error message: the line that names the error,
// and then its end. It is empty if the output is.
func Quote(output []byte) string {
	const maxQuoted = 2000
	text := strings.ToValidUTF8(strings.TrimSpace(string(output)), "\uFFFD")
	line := ErrorLine(text)
	switch {
	case text == "":
		return ""
	case len(text) > maxQuoted:
		text = "..." + strings.ToValidUTF8(text[len(text)-maxQuoted:], "")
	case text == line:
		return ": " + line
	}
	return fmt.Sprintf(": %.500s\nIts output ends:\n%s", line, text)
}
