package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// work stands, among writes, for the start of a child.
const work = "\x00"

func read(writes ...string) *transcript {
	t := &transcript{
		stageLine: regexp.MustCompile(`^stage (\S+)`), errorLine: regexp.MustCompile(`^error`), digests: func() Digests { return nil },
	}
	for _, chunk := range writes {
		if chunk == work {
			t.fixName()
		} else {
			t.write([]byte(chunk), 1)
		}
	}
	t.endLine()
	return t
}

func TestStagesAreReadHoweverTheyArePrinted(t *testing.T) {
	for name, c := range map[string]struct {
		writes []string
		want   string
	}{
		"plain":           {[]string{"stage a\n", "text\n", "stage b\n"}, "a b"},
		"repeated line":   {[]string{"stage a\n", "stage a\n", "stage b\n", "stage a\n"}, "a b a"},
		"CRLF":            {[]string{"stage a\r\n", "stage b\r"}, "a b"},
		"coloured":        {[]string{"\x1b[1;32mstage \x1b[4ma\x1b(B\x1b[m\n"}, "a"},
		"in pieces":       {[]string{"sta", "ge a", "bc\n"}, "abc"},
		"no line ends":    {[]string{"stage a", work, "...", "stage b"}, "a b"},
		"in one write":    {[]string{"stage a\nstage b\n"}, "a(instant) b"},
		"after a flood":   {[]string{strings.Repeat("x", 10*maxLine), "stage a\n"}, "a"},
		"not at the left": {[]string{"the stage a\n"}, ""},
	} {
		var got []string
		for _, stage := range read(c.writes...).stages {
			if stage.Instant {
				stage.Name += "(instant)"
			}
			got = append(got, stage.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestErrorLinesAreFoundInTheMiddleOfAFlood(t *testing.T) {
	flood := strings.Repeat("all is well\n", 100_000)
	got := read(flood, "error one\n", flood, "working... ", "error two")
	if want := []string{"error one", "error two"}; !slices.Equal(got.errorLines, want) {
		t.Errorf("got %q, want %q", got.errorLines, want)
	}
	if output := got.output(); len(output) > 4*maxOutputPart || !strings.HasSuffix(output, "error two") {
		t.Errorf("the output has %d bytes, or lost its end", len(output))
	}
}

func TestErrorLinesAreReadThroughColours(t *testing.T) {
	const line = "\x1b[31merror:\x1b[0m no"
	for pattern, want := range map[string]string{`^error: no`: "error: no", `^\x1b\[31m`: line} {
		got := &transcript{errorLine: regexp.MustCompile(pattern)}
		if got.write([]byte(line+"\n"), 1); !slices.Equal(got.errorLines, []string{want}) {
			t.Errorf("%s: got %q", pattern, got.errorLines)
		}
	}
}

func TestNoErrorLineIsDroppedSilently(t *testing.T) {
	got := read(strings.Repeat("error again\n", 2*maxErrorLines))
	for i := 1; i <= maxErrorLines; i++ {
		if len(got.errorLines) != i || got.errorLinesCut {
			t.Fatalf("%d of %d lines, cut: %t", len(got.errorLines), i, got.errorLinesCut)
		}
		got.write(fmt.Appendln(nil, "error", i), 1)
	}
	if !got.errorLinesCut {
		t.Error("the bound was hit, and nothing says so")
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add("stage a\nerror", " x\nstage", " b\xff\r")
	f.Fuzz(func(t *testing.T, first, second, third string) {
		got := read(first, work, second, third)
		for _, stage := range got.stages {
			if !utf8.ValidString(stage.Name) || stage.Lines < 1 {
				t.Errorf("stage %+v", stage)
			}
		}
		for _, line := range got.errorLines {
			if !strings.HasPrefix(line, "error") || strings.ContainsAny(line, "\r\n") {
				t.Errorf("error line %q", line)
			}
		}
	})
}

func BenchmarkTranscript(b *testing.B) {
	for name, unit := range map[string]string{"lines": "a line of about sixty bytes, which is what logs tend to have\n", "no line ends": "x"} {
		b.Run(name, func(b *testing.B) {
			t, chunk := read("stage a\n"), []byte(strings.Repeat(unit, 256<<10/len(unit)))
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				t.write(chunk, 1)
			}
		})
	}
}
