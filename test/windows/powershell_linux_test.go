package windows

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
)

// powerShell is the name under which kwok runs this test's binary for the probe pod.
const powerShell = "powershell.exe"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != powerShell {
		os.Exit(m.Run())
	}
	if err := answerProbe(os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// answerProbe runs no script. It makes a report up from what the API knows.
func answerProbe(encodedCommand string) error {
	request, err := requestIn(encodedCommand)
	if err != nil {
		return err
	}
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	pods, err := kubernetes.NewForConfigOrDie(rest).CoreV1().Pods("").List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	found := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return string(pod.UID) == request.PodUID })
	leaked := filepath.Join(os.Getenv("LEAKED"), request.PodUID)
	if found >= 0 && pods.Items[found].Spec.NodeName == leakyNode {
		if err := os.WriteFile(leaked, nil, 0o600); err != nil {
			return err
		}
	}
	_, notLeaked := os.Stat(leaked)
	report, err := json.Marshal(madeUpReport(request, found >= 0, found >= 0 || notLeaked == nil))
	if err == nil {
		_, err = fmt.Printf("aftermath-report %s\r\n", report)
	}
	return err
}

func requestIn(encodedCommand string) (request windows.Request, err error) {
	utf16, err := base64.StdEncoding.DecodeString(encodedCommand)
	if err != nil {
		return request, err
	}
	match := regexp.MustCompile(`FromBase64String\('(.*?)'\)`).FindSubmatch(bytes.ReplaceAll(utf16, []byte{0}, nil))
	if match == nil {
		return request, errors.New("the script has no request")
	}
	encoded, err := base64.StdEncoding.DecodeString(string(match[1]))
	if err == nil {
		err = json.Unmarshal(encoded, &request)
	}
	return request, err
}

func madeUpReport(request windows.Request, running, hasFolder bool) windows.Report {
	report := windows.Report{
		PodsDir: `C:\var\lib\kubelet\pods`,
		Pods:    []string{}, Entries: []windows.Entry{}, ComputeSystems: []string{}, Endpoints: []windows.Endpoint{}, Files: []windows.File{},
	}
	for _, path := range request.Files {
		report.Files = append(report.Files, windows.File{Path: path, Size: 11})
	}
	if running {
		report.ComputeSystems = []string{request.PodUID}
		report.Endpoints = []windows.Endpoint{{ID: request.PodUID, Address: "192.0.2.7"}}
	}
	if hasFolder {
		report.Pods = []string{request.PodUID}
		report.Entries = []windows.Entry{{
			Path:    report.PodsDir + `\` + request.PodUID + `\volumes\kubernetes.io~configmap\config`,
			Holders: []windows.Holder{{PID: 2412, Name: "kubelet.exe"}},
		}}
	}
	return report
}
