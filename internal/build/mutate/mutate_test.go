package mutate

import (
	"testing"

	. "github.com/onsi/gomega"
)

const sample = `package sample

import "strings"

func greet(name string) string {
	if name == "" {
		return "nobody"
	}
	if len(name) > 3 {
		name = strings.ToUpper(name)
	}
	return "hello " + name
}
`

func TestApplyChangesOneNode(t *testing.T) {
	for name, test := range map[string]struct {
		edit       Edit
		want, gone string
	}{
		"body":      {Edit{Node: Body, With: "return name"}, "string {\n\treturn name\n}", "strings"},
		"condition": {Edit{Node: Condition, Mentions: "len(", With: "false && ($0)"}, "if false && (len(name) > 3) {", "if len"},
		"call":      {Edit{Node: Call, Mentions: "ToUpper", With: "os.Getenv(name)", Imports: []string{"os"}}, `"os"`, "strings"},
		"statement": {Edit{Node: Statement, Mentions: "nobody"}, `if name == "" {`, "nobody"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			test.edit.Func = "greet"
			edited, err := Apply([]byte(sample), test.edit)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(string(edited)).To(And(ContainSubstring(test.want), Not(ContainSubstring(test.gone))))
		})
	}
}

func TestApplyRefusesAnEditWithoutExactlyOnePlace(t *testing.T) {
	for _, edit := range []Edit{
		{Func: "renamed", Node: Body},
		{Func: "greet", Node: Call, Mentions: "ToLower"},
		{Func: "greet", Node: Condition, Mentions: "name"},
		{Func: "greet", Node: "loop"},
	} {
		_, err := Apply([]byte(sample), edit)
		NewWithT(t).Expect(err).To(MatchError(ErrStale), "%+v", edit)
	}
}
