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
			Setup: script(`[ -e "$1" ] || { mkdir -p "$1/volume"; echo precious >"$1/volume/table"; sync "$1/volume/table" "$1/volume" "$1"; }`),
			Check: []string{"cat", "/data/table"},
		},
		teardown: script(`rm -f "$1/volume/table"; rmdir "$1/volume" "$1"`),
		points:   []string{"run/kubelet-killed after delete claim", "end/kubelet-killed after kubelet: start umount", "run/power-cut after sync"},
	},
	"block-volume": {
		Pod: config.Pod{
			Setup: script(`[ -e "$1" ] || { mkdir "$1"; echo precious >"$1/disk"; truncate -s 1M "$1/disk"; sync "$1/disk" "$1"; }
				device=$(losetup --find --show "$1/disk"); ln -sf "$device" /dev/aftermath-disk`),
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
