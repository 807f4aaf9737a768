package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const (
	// maxEvidence bounds one file. Its start and its end are kept.
	maxEvidence = 4 << 20
	maxFileName = 80
)

var unsafeInFileName = regexp.MustCompile(`^\.|[^\w.-]+`)

// Save keeps a file of evidence, without its secrets.
func (t *Trial) Save(name string, content []byte) {
	// Cutting first could part a secret from its name.
	content = redact.Bytes(content)
	if extra := len(content) - maxEvidence; extra > 0 {
		gap := fmt.Appendf(nil, "\n[%d bytes left out]\n", extra)
		content = slices.Concat(content[:maxEvidence/2], gap, content[len(content)-maxEvidence/2:])
	}
	relative := path.Join(string(t.spec.ID), fileName(t.spec.Subject), filePath(t.result.Case), filePath(name))
	target := filepath.Join(t.suite.Artifacts, relative)
	err := os.MkdirAll(filepath.Dir(target), 0o755)
	if err == nil {
		err = os.WriteFile(target, content, 0o644)
	}
	if err != nil {
		t.settle(report.Error, "saving evidence: "+err.Error())
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !slices.Contains(t.result.Evidence, relative) {
		t.result.Evidence = append(t.result.Evidence, relative)
	}
}

// SaveJSON is Save for a value.
func (t *Trial) SaveJSON(name string, value any) {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		t.settle(report.Error, "saving evidence: "+err.Error())
		return
	}
	t.Save(name, content)
}

func filePath(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = fileName(part)
	}
	return path.Join(parts...)
}

// fileName keeps a user's text from leaving the folder or meeting another name.
func fileName(name string) string {
	safe := unsafeInFileName.ReplaceAllString(name, "_")
	if safe == name && len(name) <= maxFileName {
		return name
	}
	return fmt.Sprintf("%.*s-%.3x", maxFileName, safe, sha256.Sum256([]byte(name)))
}
