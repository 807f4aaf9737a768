package kindcluster

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// fakeDocker puts a made-up docker first on PATH.
func fakeDocker(t *testing.T, script string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestAnAddedNodeGetsWhatKindGaveItsOwn(t *testing.T) {
	fakeDocker(t, `echo '{"HostConfig": {"Binds": ["/dev/mapper:/dev/mapper", "/lib/modules:/lib/modules:ro", "/home/me:/data"],
		"Devices": [{"PathOnHost": "/dev/fuse"}, {"PathOnHost": "/dev/sda"}]}}'`)
	own, err := docker.Inspect(t.Context(), "control-plane")
	if err != nil {
		t.Fatal(err)
	}
	args := new(Cluster).createArgs(blueprint{image: "image", fromHost: sameFromHost(own, kernelModules, deviceMapper, fuseDevice)})
	const want = "SNAPSHOTTER --volume /dev/mapper:/dev/mapper --volume /lib/modules:/lib/modules:ro --device /dev/fuse image"
	if got := strings.Join(args, " "); !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want it to end in %s", got, want)
	}
}

func TestInstanceIDCommand(t *testing.T) {
	const listing = `printf '%s\n' 'c-worker2 222' 'c-worker 111' 'c-node.a 333'`
	for _, test := range []struct {
		name, docker, node, id string
		code                   int
	}{
		{name: "one of kind's nodes", docker: listing, node: "c-worker", id: "111"},
		{name: "a claimed node", docker: listing, node: "node.a", id: "333"},
		{name: "a name is no pattern", docker: listing, node: "node*", code: proxy.ExitInstanceGone},
		{name: "a name is no command", docker: listing, node: "$(echo c-worker)", code: proxy.ExitInstanceGone},
		{name: "no containers", docker: "true", node: "a", code: proxy.ExitInstanceGone},
		{name: "docker's failure is not gone", docker: "exit 3", node: "a", code: 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			fakeDocker(t, test.docker)
			t.Setenv("NODE_NAME", test.node)
			args := At("c", provision.Options{}).InstanceIDCommand()
			command := exec.Command(args[0], args[1:]...)
			output, _ := command.Output()
			if id, code := strings.TrimSpace(string(output)), command.ProcessState.ExitCode(); id != test.id || code != test.code {
				t.Errorf("got %q and exit code %d, want %q and %d", id, code, test.id, test.code)
			}
		})
	}
}

type brokenReader struct{}

func (brokenReader) Read([]byte) (int, error) { return 0, errors.New("broken input") }

func TestExecBlamesACommandOnlyIfItRan(t *testing.T) {
	for _, test := range []struct {
		name, inspect string
		exitError     bool
	}{
		{"the machine runs", `echo '{"State": {"Running": true}}'`, true},
		{"the machine has stopped", `echo '{"State": {"Running": false}}'`, false},
		{"the machine is gone", "exit 1", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			fakeDocker(t, "case $1 in ps) echo c-a;; exec) exit 1;; inspect) "+test.inspect+";; esac")
			m, err := At("c", provision.Options{}).Access(t.Context(), "a")
			if err != nil {
				t.Fatal(err)
			}
			err = m.Exec(t.Context(), proxy.Command{Args: []string{"false"}})
			if _, isExit := errors.AsType[*proxy.ExitError](err); err == nil || isExit != test.exitError {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestExecFailsWhenItsInputBreaks(t *testing.T) {
	fakeDocker(t, "case $1 in ps) echo c-a;; exec) cat;; esac")
	m, err := At("c", provision.Options{}).Access(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	err = m.Exec(t.Context(), proxy.Command{Args: []string{"cat"}, Stdin: brokenReader{}})
	if err == nil || !strings.Contains(err.Error(), "broken input") {
		t.Errorf("got %v", err)
	}
}

func TestApproverIsOffOnlyOnRequest(t *testing.T) {
	for _, own := range []bool{true, false} {
		var buffer bytes.Buffer
		err := clusterConfig.Execute(&buffer, record{Settings: Settings{OwnApprover: own}})
		rendered := buffer.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		var config v1alpha4.Cluster
		if err := yaml.UnmarshalStrict(rendered, &config); err != nil {
			t.Fatal(err)
		}
		if off := strings.Contains(strings.Join(config.KubeadmConfigPatches, ""), "-csrapproving"); off != own {
			t.Errorf("OwnApprover is %t, and the approver is off: %t", own, off)
		}
	}
}

func TestATrialsClusterHasOneWorkerAndAnAuditLog(t *testing.T) {
	var rendered bytes.Buffer
	var config v1alpha4.Cluster
	if err := errors.Join(clusterConfig.Execute(&rendered, record{Trial: true}), yaml.UnmarshalStrict(rendered.Bytes(), &config)); err != nil {
		t.Fatal(err)
	}
	var patch struct {
		APIServer struct {
			ExtraArgs    map[string]string
			ExtraVolumes []struct{ MountPath string }
		}
	}
	err := yaml.Unmarshal([]byte(config.KubeadmConfigPatches[1]), &patch)
	if server := patch.APIServer; err != nil || len(config.Nodes) != 2 || len(server.ExtraVolumes) != 1 ||
		server.ExtraArgs["audit-log-path"] != server.ExtraVolumes[0].MountPath+"/audit.log" {
		t.Fatalf("%v:\n%s", err, &rendered)
	}
}

func TestWhyNotReady(t *testing.T) {
	node := func(status corev1.ConditionStatus, taint string) *corev1.Node {
		return &corev1.Node{
			Spec:   corev1.NodeSpec{Taints: []corev1.Taint{{Key: taint}}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}},
		}
	}
	if why := whyNotReady(node(corev1.ConditionTrue, proxy.ClaimedTaint)); why != "" {
		t.Errorf("a Ready node: %s", why)
	}
	for _, unready := range []*corev1.Node{{}, node(corev1.ConditionUnknown, ""), node(corev1.ConditionTrue, corev1.TaintNodeNotReady)} {
		if whyNotReady(unready) == "" {
			t.Errorf("taken for Ready: %v", unready)
		}
	}
}

func TestClaimedNodesInheritOnlyProxySettings(t *testing.T) {
	got := proxyVariables([]string{"KUBECONFIG=/etc/kubernetes/admin.conf", "no_proxy=a", "HTTPS_PROXY=b", "X=HTTP_PROXY"})
	if want := []string{"no_proxy=a", "HTTPS_PROXY=b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCheckVersion(t *testing.T) {
	for release, ok := range map[string]bool{"v1.31.0": true, "v1.37.0-alpha.1+abc": true, "v1.30.13": false, "": false} {
		if err := checkVersion(release); (err == nil) != ok {
			t.Errorf("%q: got %v", release, err)
		}
	}
}
