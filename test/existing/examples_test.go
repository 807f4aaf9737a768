//go:build unix

package existing

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// The provider IDs and the clouds' answers in this file are made up.
var clouds = map[string]struct{ tool, providerID string }{
	"gce":   {"gcloud", "gce://shop/europe-west1-b/pool-x1"},
	"ec2":   {"aws", "aws:///us-west-2-lax-1a/i-0abc"},
	"azure": {"az", "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/pool/virtualMachines/4"},
}

// runExample runs an example config's command against a stand-in for the cloud's
// tool. The stand-in is the arms of a shell case on its arguments, and fails any other call.
func runExample(t *testing.T, cloud, verb, providerID, arms string) (code int, stdout string) {
	g := NewWithT(t)
	cfg, err := config.Load(root + "/config/" + cloud + ".yaml")
	g.Expect(err).NotTo(HaveOccurred())
	args := map[string][]string{"replace": cfg.Existing.Replace, "reboot": cfg.Existing.Reboot, "id": cfg.Existing.InstanceID}[verb]

	dir := t.TempDir()
	tool := "#!/bin/sh\ncase \"$*\" in\n" + arms + "\n*) echo \"unexpected: $*\" >&2; exit 9;;\nesac\n"
	g.Expect(os.WriteFile(filepath.Join(dir, clouds[cloud].tool), []byte(tool), 0o700)).To(Succeed())
	var printed bytes.Buffer
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Stdout, command.Stderr = dir, &printed, t.Output()
	command.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "PROVIDER_ID=" + providerID}
	err = command.Run()
	g.Expect(command.ProcessState).NotTo(BeNil(), "%v", err)
	return command.ProcessState.ExitCode(), printed.String()
}

func TestExampleCommands(t *testing.T) {
	const gone = proxy.ExitInstanceGone
	// The group's owner has suspended ReplaceUnhealthy, so that must not be resumed.
	const ec2Group = `*describe-auto-scaling-instances*) echo pool;; *SuspendedProcesses*) echo ReplaceUnhealthy;;
		*"suspend-processes "*" pool --scaling-processes HealthCheck --"*) echo suspended;;
		*"resume-processes "*" pool --scaling-processes HealthCheck --"*) echo resumed;;`
	const ec2PowerCycle = `"ec2 stop-instances --instance-ids i-0abc --skip-os-shutdown "*) touch off;; "ec2 wait instance-stopped "*) cat off && echo stopped;;
		"ec2 start-instances --instance-ids i-0abc "*) touch on;; "ec2 wait instance-running "*) cat on && echo running;;`
	for _, c := range []struct {
		cloud, verb, name, arms string
		code                    int
		stdout                  string
	}{
		{"gce", "id", "live", `*"describe pool-x1 --zone=europe-west1-b"*--project=shop*) echo warning >&2; echo 77;;`, 0, "77\n"},
		{"gce", "id", "gone", `*) echo "The resource 'projects/shop/zones/z/instances/pool-x1' was not found" >&2; exit 1;;`, gone, ""},
		{"gce", "id", "no project", `*) echo "The resource 'projects/shop' was not found" >&2; exit 3;;`, 1, ""},
		{"gce", "reboot", "", `"compute instances reset pool-x1 "*) ;;`, 0, ""},
		{"gce", "replace", "regional group", `*created-by*) echo projects/1/regions/europe-west1/instanceGroupManagers/pool;;
			*"recreate-instances pool --region=europe-west1 --instances=pool-x1"*) touch done;;
			*"wait-until pool --region=europe-west1 --stable"*) cat done;;`, 0, ""},
		{"gce", "replace", "no group", `*created-by*) ;;`, 1, ""},

		{"ec2", "id", "live", `*Values=i-0abc*"--region us-west-2 "*) echo stopped;;`, 0, "i-0abc\n"},
		{"ec2", "id", "terminated", `*) echo terminated;;`, gone, ""},
		{"ec2", "id", "forgotten", `*) ;;`, gone, ""},
		{"ec2", "id", "error", `*) exit 3;;`, 1, ""},
		{"ec2", "reboot", "no group", `*describe-auto-scaling-instances*) ;;` + ec2PowerCycle, 0, "stopped\nrunning\n"},
		{"ec2", "reboot", "group", ec2Group + ec2PowerCycle, 0, "suspended\nstopped\nrunning\nresumed\n"},
		{"ec2", "reboot", "refused", ec2Group + `*stop-instances*) exit 1;;`, 1, "suspended\nresumed\n"},
		{"ec2", "replace", "group", `*describe-auto-scaling-instances*) echo pool;;
			*describe-auto-scaling-groups*) echo i-0other; if [ -e done ]; then echo i-0new; else echo i-0abc; fi;;
			*"terminate-instances --instance-ids i-0abc"*) touch done;;
			"ec2 wait "*) ;;
			*"describe-instances --instance-ids i-0new"*) echo ip-1.internal;;`, 0, "NODE_NAME=ip-1.internal\n"},
		{"ec2", "replace", "no group", `*describe-auto-scaling-instances*) ;;`, 1, ""},

		{"azure", "id", "live", `*"instanceId=='4'"*"--name pool"*) echo 5f;;`, 0, "5f\n"},
		{"azure", "id", "gone", `*) ;;`, gone, ""},
		{"azure", "id", "no scale set", `*) exit 3;;`, 1, ""},
		{"azure", "reboot", "", `"vmss stop --instance-ids 4 --skip-shutdown "*) echo off;; "vmss start --instance-ids 4 "*) echo on;;`, 0, "off\non\n"},
		{"azure", "replace", "scale set", `"vmss show"*) echo 2;;
			*list-instances*) printf 'aa\tpool000001\n'; if [ -e done ]; then printf 'cc\tpool00000A\n'; else printf 'bb\tpool000004\n'; fi;;
			*"delete-instances --instance-ids 4 "*) ;;
			*"--new-capacity 2 "*) touch done;;`, 0, "NODE_NAME=pool00000a\n"},
	} {
		t.Run(c.cloud+" "+c.verb+" "+c.name, func(t *testing.T) {
			code, stdout := runExample(t, c.cloud, c.verb, clouds[c.cloud].providerID, c.arms)
			if code != c.code || stdout != c.stdout {
				t.Errorf("got exit code %d and %q, want %d and %q", code, stdout, c.code, c.stdout)
			}
		})
	}
}

// With no instance named, some of these tools act on a whole group.
func TestExampleCommandsRefuseAStrangeProviderID(t *testing.T) {
	for cloud, known := range clouds {
		for _, providerID := range []string{"", "kind://docker/a/b", known.providerID + " --all", filepath.Dir(known.providerID) + "/"} {
			if code, stdout := runExample(t, cloud, "reboot", providerID, `*) echo called;;`); code != 1 || stdout != "" {
				t.Errorf("%s, given %q: exit code %d and %q", cloud, providerID, code, stdout)
			}
		}
	}
}

func TestExampleCommandsSayThatANodeHasNoProviderID(t *testing.T) {
	for cloud := range clouds {
		command := exec.CommandContext(t.Context(), "bash", root+"/config/"+cloud+".sh", "instance-id")
		command.Env = []string{"NODE_NAME=worker", "PROVIDER_ID="}
		said, err := command.CombinedOutput()
		NewWithT(t).Expect(err).To(MatchError("exit status 1"))
		NewWithT(t).Expect(string(said)).To(MatchRegexp(`Node worker .* no spec.providerID`))
	}
}
