package trace

import (
	"regexp"
	"strings"
	"testing"
)

func TestACommandThatNamesTheHelperIsNotIt(t *testing.T) {
	pattern := regexp.MustCompile("signer")
	for helper, others := range map[string]map[string]bool{
		"/signer serve --port 1": {
			"./signer serve --port 2": true, "./signer stop": false, "ctr task kill signer serve": false, "pkill -f signer": false,
		},
		"bash /opt/signer/signer.sh": {
			"/bin/bash ./signer.sh": true, "bash ./signer.sh stop": false, "cat signer.sh": false, "bash /opt/signer/other.sh": false,
		},
	} {
		identity, _ := Identify(pattern, strings.Fields(helper))
		for other, want := range others {
			if got := identity.Is(pattern, strings.Fields(other)); got != want {
				t.Errorf("is %q the helper %q? got %v", other, helper, got)
			}
		}
	}
}

func TestScript(t *testing.T) {
	for args, want := range map[string]string{
		"/bin/bash -e ./a.sh b": "a.sh", "python3.11 -u /x/a.py": "a.py", "sh -c a": "", "perl -e a": "", "tail a.sh": "", "bash": "",
	} {
		if got := Script(strings.Fields(args)); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add("signer", "bash\x00/signer/run.sh\x00serve")
	f.Add("$", "\x00")
	f.Fuzz(func(t *testing.T, expression, commandLine string) {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		args := strings.Split(commandLine, "\x00")
		identity, matches := Identify(pattern, args)
		if matches != pattern.MatchString(strings.Join(args, " ")) || matches != identity.Is(pattern, args) {
			t.Errorf("got %+v, %v", identity, matches)
		}
		Script(args)
	})
}
