package suite

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// ledger is a folder through which parallel processes tell the first one what
// they found. Unlike Ginkgo's own reports, it survives a process that dies.
type ledger[T any] struct {
	dir string
}

// specEntry is a spec's line in the ledger. While the spec runs, its records
// say that its process died, in case it does.
type specEntry struct {
	Title   string
	Running bool
	Records []report.Record
}

func (l ledger[T]) put(key string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.Mkdir(l.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := os.CreateTemp(l.dir, "partial")
	if err != nil {
		return err
	}
	_, err = file.Write(encoded)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(l.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(key)))))
}

func (l ledger[T]) all() ([]T, error) {
	names, err := fs.Glob(os.DirFS(l.dir), "*.json")
	if err != nil {
		return nil, err
	}
	values := make([]T, len(names))
	for i, name := range names {
		encoded, err := os.ReadFile(filepath.Join(l.dir, name))
		if err == nil {
			err = json.Unmarshal(encoded, &values[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
