package supervisor

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// savedBytes is how much of each log's end a run gets.
	savedBytes = 1 << 20
	// quotedLines and quotedWidth bound the part that an error quotes.
	quotedLines = 12
	quotedWidth = 400
)

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
}

// readEnd returns the whole lines among the last limit bytes of a file.
func readEnd(file *os.File, limit int64) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	start := max(0, info.Size()-limit)
	content, err := io.ReadAll(io.NewSectionReader(file, start, limit))
	if _, rest, found := bytes.Cut(content, []byte("\n")); found && start > 0 {
		content = rest
	}
	return content, err
}

// tailOf returns a log's last lines, indented for an error message.
func tailOf(file *os.File) string {
	content, err := readEnd(file, 64<<10)
	if err != nil {
		return "    (its log cannot be read)"
	}
	lines := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	lines = lines[max(0, len(lines)-quotedLines):]
	for i, line := range lines {
		lines[i] = "    " + strings.ToValidUTF8(line[:min(len(line), quotedWidth)], "")
	}
	return strings.Join(lines, "\n")
}

func tail(path string) string {
	file, _ := os.Open(path) // tailOf explains a nil file
	defer func() { _ = file.Close() }()
	return tailOf(file)
}

// collectLogs reads the ends of the logs in the folders that a pattern matches.
func collectLogs(pattern string) ([]Log, error) {
	paths, err := filepath.Glob(filepath.Join(pattern, "*.log"))
	if err != nil {
		return nil, err
	}
	var logs []Log
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return logs, err
		}
		content, err := readEnd(file, savedBytes)
		_ = file.Close()
		if err != nil {
			return logs, err
		}
		if len(content) > 0 {
			logs = append(logs, Log{Name: filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)), Content: content})
		}
	}
	return logs, nil
}
