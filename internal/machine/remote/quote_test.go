package remote

import (
	"strings"
	"testing"
)

func TestTheLineThatNamesTheErrorIsQuoted(t *testing.T) {
	usage := strings.Repeat("  --log-level string   one of debug, info or error\n", 100)
	for output, want := range map[string]string{
		"starting\nError: unknown flag --x\nUsage:\n" + usage:                             "Error: unknown flag --x",
		"W0101 cannot read the hints\nerror execution phase a: busy\nTo see more, use -v": "error execution phase a: busy",
		"Traceback:\n  File \"a.py\"\nKeyError: 'port'\ncleaning up":                      "KeyError: 'port'",
		"cp: cannot stat 'a': No such file\ncleaning up":                                  "cp: cannot stat 'a': No such file",
		"\x1b[31merror\x1b[0m no disk\r\nbye":                                             "error no disk",
		"one\ntwo\n":                                                                      "two",
	} {
		if got, _, _ := strings.Cut(Quote([]byte(output)), "\n"); got != ": "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
