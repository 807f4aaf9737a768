package provision

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	logFolder = "cluster"
	// logList names the logs that were saved, so that a user's files beside them are never removed.
	logList = ".saved-logs"
)

// SaveLog writes a log, without its secrets, under the artifacts' cluster folder.
func (o Options) SaveLog(name string, content []byte) error {
	if err := o.SaveFile(filepath.Join(logFolder, name), content); err != nil {
		return err
	}
	list, err := os.OpenFile(filepath.Join(o.Artifacts, logFolder, logList), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = list.WriteString(name + "\n")
	return errors.Join(err, list.Close())
}

// RemoveLogs removes what SaveLog wrote, and the folders that this leaves empty.
func RemoveLogs(artifacts string) error {
	folder := filepath.Join(artifacts, logFolder)
	list, err := os.ReadFile(filepath.Join(folder, logList))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name := range strings.SplitSeq(string(list)+logList, "\n") {
		if !filepath.IsLocal(name) {
			continue
		}
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			_ = os.Remove(filepath.Join(folder, dir)) // It stays if it holds more.
		}
	}
	return nil
}
