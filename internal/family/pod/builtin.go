package pod

import (
	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// exitLacksTool is a shell's code for a program that it cannot find. A built-in pod is then skipped.
const exitLacksTool = 127

// Each has the manifest of its name in e2e/data/pod.
var builtins = map[string]Subject{
	"host-port": {
		Pod: config.Pod{
			Setup: script(`command -v iptables || command -v nft || { echo "it has neither iptables nor nft"; exit 127; }`),
			Check: []string{"wget", "-qO-", "http://127.0.0.1:8080/hostname"},
		},
		points: []string{"run/runtime-killed", "run/power-cut after sync"},
	},
	"local-volume": {
		Pod: config.Pod{
			Setup: script(`mkdir -p "$1/volume" && cd "$1/volume"; [ -e table ] || echo precious >table`),
			Check: []string{"cat", "/data/table"},
		},
		teardown: script(`rm -f "$1/volume/table"; rmdir "$1/volume" "$1"`),
		points:   []string{"run/kubelet-killed after delete claim", "run/power-cut after sync"},
	},
	"block-volume": {
		Pod: config.Pod{
			Setup: script(`mkdir -p "$1" && cd "$1"; [ -e disk ] || { echo precious >disk; truncate -s 1M disk; }
				device=$(losetup --find --show disk); ln -sf "$device" /dev/aftermath-disk`),
			Check: []string{"head", "-n", "1", "/dev/data"},
		},
		Needs:    []proxy.Capability{proxy.LoopDevices},
		teardown: script(`[ ! -L /dev/aftermath-disk ] || losetup --detach "$(readlink /dev/aftermath-disk)"; rm -f /dev/aftermath-disk "$1/disk"; rmdir "$1"`),
		points:   []string{"run/kubelet-killed", "run/power-cut after sync"},
	},
	"sidecar": {
		Pod:    config.Pod{Check: []string{"wget", "-qO-", "http://127.0.0.1:8080/table"}},
		points: []string{"run/shim-killed", "run/power-cut after sync"},
	},
}

// script gets the folder for a built-in pod's data as $1.
func script(text string) []string { return []string{"sh", "-ec", text, "sh", "/var/lib/aftermath-pod"} }
