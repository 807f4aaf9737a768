package programs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/filelock"
)

// manifest records an entry's files by their relative paths. It is written
// last, so an entry that has one is whole.
type manifest map[string]fileRecord

type fileRecord struct {
	Size     int64
	Modified time.Time
	SHA256   string
}

// Cached returns the folder of a cache entry, which fill makes if it is missing
// or damaged. The folder moves after fill returns, and must not be changed later.
func (s *Store) Cached(ctx context.Context, name string, key []string, fill func(dir string) error) (string, error) {
	dir, _, err := s.entry(ctx, name, key, fill)
	return dir, err
}

// CachedFile is Cached for an entry that is one file.
func (s *Store) CachedFile(ctx context.Context, name, file string, key []string, write func(path string) error) (string, error) {
	dir, err := s.Cached(ctx, name, key, func(dir string) error { return write(filepath.Join(dir, file)) })
	if err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return filepath.Join(dir, file), nil
}

func (s *Store) entry(ctx context.Context, name string, key []string, fill func(dir string) error) (string, manifest, error) {
	dir := filepath.Join(s.dir, fmt.Sprintf("%s-%.6x", name, sha256.Sum256(fmt.Appendf(nil, "%q", key))))
	if files, ok := intact(dir); ok {
		return dir, files, nil
	}
	unlock, err := s.lock(ctx, filepath.Base(dir))
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	if files, ok := intact(dir); ok {
		return dir, files, nil
	}

	partial := dir + ".partial"
	for _, stale := range []string{dir + ".json", dir, partial} {
		if err := os.RemoveAll(stale); err != nil {
			return "", nil, err
		}
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := fill(partial); err != nil {
		return "", nil, err
	}
	files, err := publish(partial, dir)
	return dir, files, err
}

func (s *Store) lock(ctx context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return nil, fmt.Errorf("making the cache folder: %w; set XDG_CACHE_HOME to a writable one", err)
	}
	path := filepath.Join(s.dir, name+".lock")
	notice := time.AfterFunc(heartbeat, func() {
		if s.working.Load() == 0 {
			s.say("Waiting for another run, which holds %s", path)
		}
	})
	defer notice.Stop()
	return filelock.Take(ctx, path)
}

func publish(partial, dir string) (manifest, error) {
	files := manifest{}
	err := fs.WalkDir(os.DirFS(partial), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		sum, err := hashFile(filepath.Join(partial, path))
		files[path] = fileRecord{Size: info.Size(), Modified: info.ModTime(), SHA256: sum}
		return err
	})
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(files)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(partial, dir); err != nil {
		return nil, err
	}
	return files, os.WriteFile(dir+".json", encoded, 0o644)
}

// intact hashes only files whose time has changed, as after a restored CI cache:
// hashing every program would add seconds to each run.
func intact(dir string) (manifest, bool) {
	encoded, err := os.ReadFile(dir + ".json")
	var files manifest
	if err != nil || json.Unmarshal(encoded, &files) != nil {
		return nil, false
	}
	for path, record := range files {
		info, err := os.Stat(filepath.Join(dir, path))
		if err != nil || info.Size() != record.Size {
			return nil, false
		}
		if !info.ModTime().Equal(record.Modified) {
			if sum, err := hashFile(filepath.Join(dir, path)); err != nil || sum != record.SHA256 {
				return nil, false
			}
		}
	}
	return files, true
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
