// Package golden lets a test keep a generated file current.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// Flag declares -update. A test package calls it in a variable's initialiser.
func Flag() *bool { return flag.Bool("update", false, "rewrite the generated files") }

// File holds a file's content to want.
func File(t *testing.T, path, want string, update bool) {
	t.Helper()
	if update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != want {
		t.Errorf(`%s is out of date; run "make generate"`, path)
	}
}

// Section holds the text between a page's "generated" markers to want.
func Section(t *testing.T, path, want string, update bool) {
	t.Helper()
	const opening, closing = "<!-- generated: make generate -->\n", "<!-- end of generated -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, opened := strings.Cut(string(page), opening)
	_, after, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		t.Fatalf("%s lacks the markers %q and %q", path, opening, closing)
	}
	File(t, path, before+opening+want+closing+after, update)
}
