// Package windows looks at a Windows node through a PowerShell script in a
// HostProcess pod, and judges what the script reports.
package windows

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/aftermath-e2e/aftermath/e2e/data"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// Request says what to look at besides the list of pods.
type Request struct {
	// PodUID names a pod whose folder is searched for open handles.
	PodUID string `json:"podUID"`
	// Files are paths whose sizes are wanted.
	Files []string `json:"files"`
}

// Look runs the probe on a node that Cluster.Access opened.
func Look(ctx context.Context, node proxy.Machine, request Request) (Report, error) {
	text, err := script(request)
	if err != nil {
		return Report{}, err
	}
	output, err := capture.Output(func(stdout, stderr io.Writer) error {
		return node.Exec(ctx, proxy.Command{Args: command(text), Stdout: stdout, Stderr: stderr})
	})
	if err != nil {
		return Report{}, fmt.Errorf("running the Windows probe on %s: %w", node.Name(), err)
	}
	report, err := Parse([]byte(output))
	if err != nil {
		return Report{}, fmt.Errorf("reading the Windows probe's output from %s: %w", node.Name(), err)
	}
	return report, nil
}

// script puts the request before the probe. In base64, no part of it can be read as code.
func script(request Request) (string, error) {
	probe, err := data.FS.ReadFile("subpath/windows-probe.ps1")
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("$request = ConvertFrom-Json ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('%s')))\n%s",
		base64.StdEncoding.EncodeToString(encoded), probe), nil
}

// command passes a script in the one form that Windows' quoting leaves alone.
func command(script string) []string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(script)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", base64.StdEncoding.EncodeToString(encoded)}
}
