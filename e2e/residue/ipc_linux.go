package residue

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/kernelfs"

	"github.com/aftermath-e2e/aftermath/internal/shell"
)

func ipcObjects() ([]Entry, error) {
	var found []Entry
	for _, sort := range []struct{ table, name, flag string }{
		{"shm", "shared memory segment", "-m"}, {"sem", "semaphore set", "-s"}, {"msg", "message queue", "-q"},
	} {
		table, err := os.ReadFile("/proc/sysvipc/" + sort.table)
		if err != nil && !absent(err) {
			return nil, err
		}
		_, records, _ := strings.Cut(string(table), "\n")
		for record := range strings.Lines(records) {
			var key int32
			var id, mode uint32
			if _, err := fmt.Sscanf(record, "%d %d %o", &key, &id, &mode); err != nil {
				return nil, fmt.Errorf("/proc/sysvipc/%s has a format that is not known: %q", sort.table, record)
			}
			// SHM_DEST: it was removed, and goes with the last process that has it attached.
			if mode&0o1000 == 0 {
				found = append(found, Entry{
					Kind: IPC, Name: fmt.Sprintf("%s id %d, key 0x%08x", sort.name, id, uint32(key)),
					Remedy: "ipcrm " + sort.flag + " " + strconv.Itoa(int(id)),
				})
			}
		}
	}

	// POSIX queues are there whether or not /dev/mqueue is mounted.
	mount, err := kernelfs.PrivateMount("mqueue")
	if errors.Is(err, unix.ENODEV) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(mount) }()
	names, err := kernelfs.NamesIn(mount, ".")
	for _, name := range names {
		found = append(found, Entry{Kind: IPC, Name: "POSIX queue /" + name, Remedy: "rm " + shell.Word("/dev/mqueue/"+name)})
	}
	return found, err
}
