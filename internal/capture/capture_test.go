package capture

import (
	"errors"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFailureCarriesTheEndOfStderrWithoutSecrets(t *testing.T) {
	g := NewWithT(t)
	cause := errors.New("exit status 4")
	output, err := Output(func(stdout, stderr io.Writer) error {
		_, _ = io.WriteString(stdout, "half")
		_, _ = io.WriteString(stderr, strings.Repeat("noise\n", shownBytes)+"refused --token=hunter2hunter2\n")
		return cause
	})
	g.Expect(output).To(Equal("half"))
	g.Expect(err).To(And(MatchError(cause), MatchError(HaveSuffix("refused --token=[redacted]"))))
	g.Expect(len(err.Error())).To(BeNumerically("<", shownBytes+100))
}
