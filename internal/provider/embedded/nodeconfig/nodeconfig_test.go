package nodeconfig

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
)

func render(t *testing.T, machine Machine, path string) string {
	content, err := machine.Render(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestNoKubeletMayChangeTheHostsSysctls(t *testing.T) {
	for _, path := range []string{KubeletPath, KubeadmPath} {
		if content := render(t, Machine{}, path); !strings.Contains(content, "\nprotectKernelDefaults: true\n") {
			t.Errorf("%s:\n%s", path, content)
		}
	}
}

func TestOnlyANodeWithATaintRegistersOne(t *testing.T) {
	for taint, want := range map[string]bool{"": false, "example.com/claimed": true} {
		if content := render(t, Machine{Taint: taint}, KubeletPath); strings.Contains(content, "\nregisterWithTaints: [{key: "+taint) != want {
			t.Errorf("with the taint %q:\n%s", taint, content)
		}
	}
}

func TestTheNetworkIsJSONWithThePodsSubnet(t *testing.T) {
	for _, dns := range []netip.Addr{{}, netip.MustParseAddr("10.96.0.10")} {
		content := render(t, Machine{Pods: netip.MustParsePrefix("10.214.7.0/24"), DNS: dns}, CNIPath)
		if !json.Valid([]byte(content)) || !strings.Contains(content, `"subnet": "10.214.7.0/24"`) {
			t.Error(content)
		}
	}
}
