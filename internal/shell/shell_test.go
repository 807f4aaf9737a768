package shell

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func FuzzAShellReadsTheTextBack(f *testing.F) {
	if _, err := exec.LookPath("bash"); err != nil {
		f.Skip("there is no bash")
	}
	for _, seed := range []string{"", "/plain/path", "~", "two words", `it's $HOME \ "x" *`, "line\nend\n", "\xff\x01a", "é\u202e%s\r\n'\x1b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "\x00") || len(text) > 4096 {
			t.Skip("no argument is like that")
		}
		g := NewWithT(t)
		g.Expect(Word(text)).To(And(Satisfy(utf8.ValidString), MatchRegexp(`^[\PC\n]+$`)))
		g.Expect(ASCIIWord(text)).To(MatchRegexp(`^[ -~]+$`))
		for shell, word := range map[string]string{"sh": Word(text), "bash": ASCIIWord(text)} {
			g.Expect(exec.Command(shell, "-c", "printf '<%s>' "+word).Output()).To(Equal([]byte("<"+text+">")), shell)
		}
	})
}
