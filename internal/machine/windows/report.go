package windows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Report is one look at a node.
type Report struct {
	// PodsDir is where kubelet keeps a folder for each pod, and Pods are their names.
	PodsDir string   `json:"podsDir"`
	Pods    []string `json:"pods"`
	// Entries are the requested pod's folder and all beneath it.
	Entries []Entry `json:"entries"`
	// ComputeSystems are the lines of "hcsdiag list", which names each container.
	ComputeSystems []string   `json:"computeSystems"`
	Endpoints      []Endpoint `json:"endpoints"`
	// Files are those of the requested ones that exist.
	Files []File `json:"files"`
}

// Entry is a file or a folder, and the processes that have it open.
type Entry struct {
	Path    string   `json:"path"`
	Holders []Holder `json:"holders"`
	// Error says why the holders are not known.
	Error string `json:"error,omitempty"`
}

// Holder is a process with an open handle.
type Holder struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
}

// Endpoint is an address that the Host Network Service has given out.
type Endpoint struct {
	ID      string `json:"id"`
	Address string `json:"address"`
}

// File is a file that exists.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// Parse finds the report in the probe's output, which may also hold
// PowerShell's warnings. A report with a part missing is an error, because the
// part would otherwise read as empty.
func Parse(output []byte) (Report, error) {
	_, rest, found := bytes.Cut(output, []byte("aftermath-report "))
	if !found {
		return Report{}, fmt.Errorf("there is no report in %.300q", output)
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	var r Report
	if err := json.Unmarshal(line, &r); err != nil {
		return Report{}, fmt.Errorf("the report is damaged: %w", err)
	}
	if r.PodsDir == "" || r.Pods == nil || r.Entries == nil || r.ComputeSystems == nil || r.Endpoints == nil || r.Files == nil {
		return Report{}, errors.New("the report is incomplete")
	}
	return r, nil
}
