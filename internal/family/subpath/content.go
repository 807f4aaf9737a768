package subpath

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// endOfMounts is the line with which the container ends its listing.
const endOfMounts = "end of mounts"

// shownFile is a file that the container prints, as PATH:LINE for each line.
type shownFile struct {
	volume, path, content string
}

// shownFiles says what each mount must show. It is written out, and not worked
// out from pod.yaml, so that a slip in either is noticed.
func shownFiles(pod *corev1.Pod) []shownFile {
	return slices.DeleteFunc([]shownFile{
		{"config", "/etc/config/key1", "first setting"},
		{"config", "/etc/config/key2", "second setting"},
		{"config", "/etc/config/key3", "third setting"},
		{"secret", "/etc/secret/key1", "first made-up secret"},
		{"secret", "/etc/secret/key2", "second made-up secret"},
		{"projected", "/etc/projected/from-config", "first setting"},
		{"projected", "/etc/projected/from-secret", "second made-up secret"},
		{"podinfo", "/etc/podinfo/labels", `aftermath="subpath"`},
		{"podinfo", "/etc/podinfo/name", pod.Name},
		{"host-outer", "/mnt/host/name", "host-outer"},
		{"host-inner", "/mnt/host/middle/inner/name", "host-inner"},
		{"host-middle", "/mnt/host/middle/name", "host-middle"},
		{"disk-1", "/mnt/disk-1/name", "disk-1"},
		{"disk-2", "/mnt/disk-2/name", "disk-2"},
		{"memory-1", "/mnt/memory-1/name", "memory-1"},
		{"memory-2", "/mnt/memory-2/name", "memory-2"},
		{"disk-1", "/mnt/disk-file", "file in disk-1"},
		{"disk-1", "/mnt/disk-folder/name", "folder in disk-1"},
		{"host-outer", "/mnt/host-file", "file in host-outer"},
		{"host-outer", "/mnt/host-folder/name", "folder in host-outer"},
	}, func(file shownFile) bool { return !hasVolume(pod, file.volume) })
}

// wrongContent lists the mounts that the container's log shows to be wrong.
func wrongContent(pod *corev1.Pod, log string) []residue.Item {
	shown := map[string][]string{}
	for line := range strings.Lines(log) {
		// A complaint has the same form after the program's name.
		path, text, _ := strings.Cut(strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "grep: "), ":")
		shown[path] = append(shown[path], text)
	}
	var items []residue.Item
	for _, file := range shownFiles(pod) {
		lines := shown[file.path]
		// Admission may add labels of its own.
		if slices.Contains(lines, file.content) && (len(lines) == 1 || strings.HasSuffix(file.path, "/labels")) {
			continue
		}
		items = append(items, residue.Item{Kind: residue.Outcome, Description: fmt.Sprintf("%s (volume %s) shows %s, and should show %s",
			file.path, file.volume, quoteContent(strings.Join(lines, "\n")), quoteContent(file.content))})
	}
	return items
}

// quoteContent keeps a Secret's data out of the report, made up though it is.
func quoteContent(content string) string {
	if strings.Contains(content, "made-up secret") {
		return fmt.Sprintf("%d bytes of the Secret", len(content))
	}
	return fmt.Sprintf("%.200q", content)
}
