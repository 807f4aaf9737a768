package driver

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFewerSpecsRunAtOnceWhereInotifyWouldRunOut(t *testing.T) {
	for name, c := range map[string]struct {
		request            Request
		cores, limit, want int
		warning            string
	}{
		"plenty":      {Request{}, 8, 1024, 16, "^$"},
		"unknown":     {Request{}, 8, 0, 16, "^$"},
		"Ubuntu":      {Request{}, 4, 128, 8, "allows 128 .* only 8 .*max_user_instances=224"},
		"just enough": {Request{}, 2, 128, 8, "^$"},
		"focused":     {Request{Focus: []string{"leak"}}, 8, 128, 4, "^$"},
		"asked for":   {Request{Procs: 16}, 4, 128, 16, "may fail"},
		"hardly any":  {Request{}, 4, 8, 1, "only 1 "},
	} {
		count, warning := procs(c.request, c.cores, c.limit)
		NewWithT(t).Expect(count).To(Equal(c.want), name)
		NewWithT(t).Expect(warning).To(MatchRegexp(c.warning), name)
	}
}
