package trace

import (
	"bytes"
	"regexp"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// Bounds on what a talkative subject can make the probe remember.
const (
	maxLine       = 16 << 10
	maxErrorLines = 10_000
	maxErrorText  = 500
	maxStages     = 500
	maxOutputPart = 128 << 10
)

// transcript turns output into stages and error lines.
type transcript struct {
	stageLine, errorLine *regexp.Regexp
	// digests is called when a stage begins.
	digests func() Digests

	stages        []Stage
	errorLines    []string
	seenErrors    map[string]bool
	errorLinesCut bool
	// overflowed means that there were more stages than it keeps.
	overflowed bool

	head, tail []byte
	size       int64

	line []byte
	// counted means that the open line is among its stage's Lines, opened that it
	// began that stage, and named that it cannot name one any more.
	counted, opened, named bool
}

// write takes what one look at the output found: while the run keeps in step,
// one write of the subject's.
func (t *transcript) write(chunk []byte, now time.Duration) {
	t.remember(chunk)
	if t.stageLine == nil && t.errorLine == nil {
		return
	}
	// After `printf "stage one... "` the next message follows with no line end.
	if first, _, _ := cutLine(chunk, maxLine); len(t.line) > 0 && t.beginsMessage(first) {
		t.endLine()
	}
	known := len(t.stages)
	for len(chunk) > 0 {
		part, rest, ended := cutLine(chunk, maxLine-len(t.line))
		t.line = append(t.line, part...)
		t.readLine(now)
		if ended {
			t.endLine()
		}
		chunk = rest
	}
	for i := known; i < len(t.stages)-1; i++ {
		t.stages[i].Instant = true
	}
}

// cutLine cuts at LF or CR, or where there is no more room.
func cutLine(chunk []byte, room int) (line, rest []byte, ended bool) {
	line, _, _ = bytes.Cut(chunk[:min(len(chunk), room+1)], []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	switch {
	case len(line) > room:
		return chunk[:room], chunk[room:], true
	case len(line) < len(chunk):
		return line, chunk[len(line)+1:], true
	default:
		return chunk, nil, false
	}
}

func (t *transcript) beginsMessage(text []byte) bool {
	for _, pattern := range []*regexp.Regexp{t.stageLine, t.errorLine} {
		if pattern != nil && len(text) > 0 {
			if match := pattern.FindIndex(readable(pattern, text)); match != nil && match[0] == 0 {
				return true
			}
		}
	}
	return false
}

// readLine looks at the open line, which may yet grow.
func (t *transcript) readLine(now time.Duration) {
	if t.stageLine == nil || len(t.line) == 0 {
		return
	}
	if match := t.stageLine.FindSubmatch(readable(t.stageLine, t.line)); match != nil && !t.named {
		t.name(string(bytes.ToValidUTF8(match[min(1, len(match)-1)], []byte("?"))), now)
	}
	if stage := t.current(); stage != nil && !t.counted {
		stage.Lines++
		t.counted = true
	}
}

func (t *transcript) name(name string, now time.Duration) {
	// Take back what the line's beginning seemed to say.
	if t.opened {
		t.stages = t.stages[:len(t.stages)-1]
	} else if t.counted {
		t.current().Lines--
	}
	t.counted, t.opened = false, false

	switch stage := t.current(); {
	case stage != nil && stage.Name == name:
	case len(t.stages) == maxStages:
		t.overflowed = true
	default:
		t.stages = append(t.stages, Stage{Name: name, Began: now, Keep: t.digests()})
		t.opened = true
	}
}

// fixName is called when work begins. Whatever joins the open line after that,
// such as dots or "done", is no part of the stage's name.
func (t *transcript) fixName() {
	if t.opened {
		t.opened, t.named = false, true
	}
}

func (t *transcript) endLine() {
	if t.errorLine != nil && len(t.line) > 0 {
		if line := readable(t.errorLine, t.line); t.errorLine.Match(line) {
			t.noteError(string(line[:min(len(line), maxErrorText)]))
		}
	}
	t.line, t.counted, t.opened, t.named = t.line[:0], false, false, false
}

func (t *transcript) noteError(line string) {
	switch {
	case t.seenErrors[line]:
	case len(t.errorLines) == maxErrorLines:
		t.errorLinesCut = true
	default:
		if t.seenErrors == nil {
			t.seenErrors = map[string]bool{}
		}
		t.errorLines, t.seenErrors[line] = append(t.errorLines, line), true
	}
}

// readable takes the colour codes out of a line, unless the pattern needs them.
func readable(pattern *regexp.Regexp, line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		if plain := probe.ColourCode.ReplaceAll(line, nil); pattern.Match(plain) {
			return plain
		}
	}
	return line
}

func (t *transcript) stageName() string {
	if stage := t.current(); stage != nil {
		return stage.Name
	}
	return ""
}

func (t *transcript) current() *Stage {
	if len(t.stages) == 0 {
		return nil
	}
	return &t.stages[len(t.stages)-1]
}

// find gives the index of a visit to a stage, or -1 if it has not begun.
func (t *transcript) find(name string, visit int) int {
	for i, stage := range t.stages {
		if stage.Name == name {
			if visit--; visit == 0 {
				return i
			}
		}
	}
	return -1
}

func (t *transcript) remember(chunk []byte) {
	t.size += int64(len(chunk))
	room := min(maxOutputPart-len(t.head), len(chunk))
	t.head, t.tail = append(t.head, chunk[:room]...), append(t.tail, chunk[room:]...)
	if len(t.tail) > 2*maxOutputPart {
		t.tail = append(t.tail[:0], t.tail[len(t.tail)-maxOutputPart:]...)
	}
}

func (t *transcript) output() string {
	if t.size > int64(len(t.head)+len(t.tail)) {
		return string(t.head) + "\n[...]\n" + string(t.tail)
	}
	return string(t.head) + string(t.tail)
}
