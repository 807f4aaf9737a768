package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// TestTheScriptUnderPowerShell runs the probe under PowerShell 7, with stand-ins
// for Windows' own commands and libraries.
func TestTheScriptUnderPowerShell(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); err != nil || os.Getenv("AFTERMATH_INTEGRATION") != "1" {
		t.Skip("needs pwsh on PATH, and AFTERMATH_INTEGRATION=1")
	}
	g := NewWithT(t)
	drive := t.TempDir()
	folder, data := filepath.Join(drive, "my kubelet", "pods", pod.UID), filepath.Join(drive, "it's $dätä")
	g.Expect(os.MkdirAll(folder+"/volumes", 0o700)).To(Succeed())
	g.Expect(os.Symlink(drive, folder+"/volumes/link")).To(Succeed())
	g.Expect(os.WriteFile(data, []byte("12345"), 0o600)).To(Succeed())
	standIns, err := os.ReadFile("testdata/made-up-node.ps1")
	g.Expect(err).NotTo(HaveOccurred())
	libraries := t.TempDir()
	for _, name := range []string{"kernel32.dll", "ntdll.dll"} {
		g.Expect(exec.Command("gcc", "-shared", "-fPIC", "-o", filepath.Join(libraries, name), "testdata/made-up-dlls.c").Run()).To(Succeed())
	}

	look := func(request Request, variables ...string) (Report, error) {
		text, err := script(request)
		g.Expect(err).NotTo(HaveOccurred())
		pwsh := exec.CommandContext(t.Context(), "pwsh", command(string(standIns) + text)[1:]...)
		pwsh.Env = append(pwsh.Environ(), "HOME="+t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
			"SystemDrive="+drive, `KUBELET_COMMAND=kubelet.exe --root-dir="/my kubelet" --v=2`)
		pwsh.Env = append(pwsh.Env, variables...)
		output, _ := pwsh.CombinedOutput() // A script that fails prints no report.
		return Parse(output)
	}

	report, err := look(Request{PodUID: pod.UID, Files: []string{data, drive + "/absent"}}, "LD_LIBRARY_PATH="+libraries)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Pods).To(ConsistOf(pod.UID))
	g.Expect(report.Entries).To(ConsistOf(HaveField("Path", folder), HaveField("Path", folder+"/volumes"), HaveField("Path", folder+"/volumes/link")))
	g.Expect(report.Entries).To(HaveEach(HaveField("Holders", ConsistOf(Holder{PID: 2412, Name: "kubelet.exe"}))))
	g.Expect(report.ComputeSystems).To(ConsistOf("c0c0"))
	g.Expect(report.Endpoints).To(ConsistOf(Endpoint{ID: "e-1", Address: "192.0.2.7"}))
	g.Expect(report.Files).To(ConsistOf(File{Path: data, Size: 5}))

	g.Expect(look(Request{PodUID: pod.UID})).To(HaveField("Entries", HaveEach(HaveField("Error", Not(BeEmpty())))), "without the libraries")
	g.Expect(look(Request{})).To(And(HaveField("Pods", HaveLen(1)), HaveField("Entries", BeEmpty()), HaveField("Files", BeEmpty())))
	g.Expect(look(Request{}, "HCSDIAG_EXIT=5")).Error().To(MatchError(ContainSubstring("there is no report")))
}
