package probe

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func split(output []byte, chunk int) (lines []string) {
	var splitter lineSplitter
	collect := func(line []byte) { lines = append(lines, string(line)) }
	for len(output) > 0 {
		n := min(chunk, len(output))
		splitter.write(output[:n], collect)
		output = output[n:]
	}
	splitter.offerPartial(collect)
	return lines
}

func FuzzLinesDoNotDependOnHowOutputArrives(f *testing.F) {
	f.Add([]byte("a\r\nb\r\rc\n\n\xffd"), uint8(0))
	f.Add([]byte("a\r\n"), uint8(1))
	lineEnd := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, output []byte, chunk uint8) {
		output = output[:min(len(output), maxLine)]
		want := lineEnd.Split(string(output), -1)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		NewWithT(t).Expect(split(output, int(chunk)+1)).To(HaveExactElements(want))
	})
}

func TestALongLineCutsNoMatchInTwo(t *testing.T) {
	for before := maxLine - 8; before <= maxLine+1; before++ {
		pieces := split([]byte(strings.Repeat("x", before)+"ready"+strings.Repeat("x", maxLine)), 4096)
		NewWithT(t).Expect(pieces).To(ContainElement(ContainSubstring("ready")))
	}
}

func TestAnAnswerKeepsItsErrorAndIsNeverTakenHalf(t *testing.T) {
	g := NewWithT(t)
	answer := func(err error) []byte {
		var in, out bytes.Buffer
		g.Expect(gob.NewEncoder(&in).Encode(Request[string]{Value: "\xff"})).To(Succeed())
		g.Expect(Serve(&in, &out, func(_ context.Context, value string) (string, error) { return value, err })).To(Succeed())
		return out.Bytes()
	}
	for _, known := range []error{ErrEnded, fs.ErrNotExist} {
		g.Expect(ReadAnswer[string](bytes.NewReader(answer(fmt.Errorf("doing: %w", known))))).Error().To(MatchError(known))
	}
	whole := answer(nil)
	g.Expect(ReadAnswer[string](bytes.NewReader(whole))).To(Equal("\xff"))
	for length := range whole {
		g.Expect(ReadAnswer[string](bytes.NewReader(whole[:length]))).Error().To(HaveOccurred())
	}
}
