package trace

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// touch takes a digest of each file that a system call is about to change.
// Two snapshots could not tell the command's writes from those of the daemons beside it.
func (r *run) touch(paths ...string) (err error) {
	for _, path := range paths {
		if _, known := r.touched[path]; !known && path != "" && err == nil {
			r.touched[path], err = digest(path)
		}
	}
	return err
}

func (r *run) listChanges() error {
	for _, path := range slices.Sorted(maps.Keys(r.touched)) {
		before := r.touched[path]
		if before == "" {
			// What a new file holds does not matter.
			if info, err := os.Lstat(path); err == nil {
				r.record.Changes = append(r.record.Changes, Change{Path: path, What: "created", Folder: info.IsDir()})
			} else if unlessAbsent(err) != nil {
				return err
			}
			continue
		}
		switch after, err := digest(path); {
		case err != nil:
			return err
		case after == "":
			r.record.Changes = append(r.record.Changes, Change{Path: path, What: "removed"})
		case after != before:
			r.record.Changes = append(r.record.Changes, Change{Path: path, What: "changed", Folder: strings.HasPrefix(after, "d")})
		}
	}
	return nil
}
