// Package redact keeps keys and tokens out of artifacts, and makes a subject's
// text safe to show.
package redact

import (
	"fmt"
	"strings"
	"unicode"
)

// maxLine bounds one line of a report.
const maxLine = 2000

// Text is Bytes for a message. It also escapes all control characters but line
// ends and tabs, mends invalid UTF-8, and shortens long lines.
func Text(text string) string {
	lines := strings.Split(string(Bytes([]byte(text))), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// Line is Text for something that must stay on one line.
func Line(text string) string {
	return printable(string(Bytes([]byte(text))))
}

func printable(line string) string {
	var out strings.Builder
	for _, r := range line {
		switch {
		case out.Len() >= maxLine:
			return out.String() + "…"
		case r == '\t' || unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}
