package footprint

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func commandOf(remedy string) string { return remedy[strings.LastIndex(remedy, ": ")+2:] }

func TestLeaseRemedySparesAnAddressThatWasTakenAgain(t *testing.T) {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "192.0.2.7")
	g.Expect(os.WriteFile(file, []byte(containerA), 0o600)).To(Succeed())
	for _, earlier := range []string{sandboxA, ""} {
		g.Expect(exec.Command("bash", "-c", commandOf(leaseRemedy(residue.LeaseInfo{Path: file, ContainerID: earlier}))).Run()).NotTo(Succeed())
		g.Expect(file).To(BeAnExistingFile())
	}
	g.Expect(exec.Command("bash", "-c", commandOf(leaseRemedy(residue.LeaseInfo{Path: file, ContainerID: containerA}))).Run()).To(Succeed())
	g.Expect(file).NotTo(BeAnExistingFile())
}

func TestFolderRemedyNeverDeletesAcrossAMount(t *testing.T) {
	if os.Getenv("AFTERMATH_INTEGRATION") != "1" || os.Geteuid() != 0 {
		t.Skip("mounts a folder: run as root with AFTERMATH_INTEGRATION=1")
	}
	g := NewWithT(t)
	data, folder := t.TempDir(), filepath.Join(t.TempDir(), podA)
	subPath := folder + "/volume-subpaths/host data/app/0"
	g.Expect(os.MkdirAll(subPath, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(data+"/precious", nil, 0o600)).To(Succeed())
	whileMounted := func(commands ...string) error {
		script := `mount --bind "$0" "$1" && ` + strings.Join(commands, " && ")
		return exec.Command("unshare", "--mount", "bash", "-c", script, data, subPath).Run()
	}
	remove := commandOf(folderRemedy(Owner{Pod: podA}, residue.FileInfo{Path: folder}))

	g.Expect(whileMounted(remove)).NotTo(Succeed())
	g.Expect(whileMounted(commandOf(mountRemedy(residue.MountInfo{Path: subPath})), remove)).To(Succeed())
	g.Expect(folder).NotTo(BeAnExistingFile())
	g.Expect(data + "/precious").To(BeAnExistingFile())
}
