package residue

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// kernelViews are the filesystems whose entries show the kernel's state rather
// than keep what a program wrote.
var kernelViews = []uint32{
	unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC,
	unix.DEVPTS_SUPER_MAGIC, unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC, unix.SECURITYFS_MAGIC,
	unix.SELINUX_MAGIC, unix.NSFS_MAGIC, unix.BINFMTFS_MAGIC, unix.AUTOFS_SUPER_MAGIC,
	unix.PSTOREFS_MAGIC, unix.EFIVARFS_MAGIC,
	0x62656570, // configfs
	0x65735543, // fusectl
	0x67596969, // rpc_pipefs
}

// fileList collects the files of one look.
type fileList struct {
	*look
	walk        walk
	mountPoints map[string]bool
	found       []FileInfo
	image       []ImageFolder
	scratch     []byte
}

func (l *look) files(ctx context.Context) ([]FileInfo, []ImageFolder, error) {
	// In a chroot the root need not be in the mount table.
	list := &fileList{look: l, mountPoints: map[string]bool{"/": true}, scratch: make([]byte, sampleSize)}
	for _, m := range l.mounts {
		list.mountPoints[m.Mountpoint] = true
	}
	if len(l.options.Folders) == 0 {
		for _, point := range slices.Sorted(maps.Keys(list.mountPoints)) {
			if err := list.addWritable(ctx, point); err != nil {
				return nil, nil, err
			}
		}
		return list.found, list.image, nil
	}
	for _, folder := range l.options.Folders {
		if err := list.addFolder(ctx, folder); err != nil {
			return nil, nil, err
		}
	}
	if len(l.options.Folders) == 1 {
		return list.found, list.image, nil
	}
	// Folders may overlap.
	slices.SortStableFunc(list.found, func(a, b FileInfo) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(list.found, func(a, b FileInfo) bool { return a.Path == b.Path }), nil, nil
}

// addWritable lists the filesystem at a mount point, if programs can leave
// files there. It asks the kernel what is there, because the mount table also
// has mounts that later ones cover.
func (f *fileList) addWritable(ctx context.Context, point string) error {
	var image imageFilter
	f.walk.visit = func(folder int, name, path string, depth int) (bool, error) {
		if f.skips(path) || depth > 0 && f.mountPoints[path] {
			return false, nil
		}
		if depth == 0 {
			filesystem, err := filesystemAt(folder, name)
			if err != nil || isKernelView(filesystem) || filesystem.Flags&unix.ST_RDONLY != 0 {
				return false, err
			}
			image = newImageFilter(folder, name, filesystem)
		}
		var stat unix.Stat_t
		if err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return false, err
		}
		fromImage, mayHoldMore := image.classify(folder, name, &stat)
		var err error
		if !fromImage {
			err = f.add(folder, name, path, &stat)
		} else if isFolder(&stat) {
			err = f.recordImage(folder, name, path, &stat, mayHoldMore)
		}
		return isFolder(&stat) && mayHoldMore, err
	}
	return f.walk.tree(ctx, f.root, point)
}

// addFolder reports paths as the caller spelt them, although the folder may be
// reached through a link.
func (f *fileList) addFolder(ctx context.Context, options Folder) error {
	resolved, err := f.resolve(options.Path)
	if err != nil {
		return err
	}
	asked, actual := strings.TrimRight(options.Path, "/"), strings.TrimRight(resolved, "/")
	f.walk.visit = func(folder int, name, path string, depth int) (bool, error) {
		shown := path
		if depth == 0 && asked != "" {
			shown = asked
		} else if asked != actual {
			shown = asked + path[len(actual):]
		}
		if f.skips(shown) {
			return false, nil
		}
		mounted := depth > 0 && f.mountPoints[path]
		if mounted && options.OneFilesystem {
			f.found = append(f.found, FileInfo{Path: shown, Mode: fs.ModeIrregular})
			return false, nil
		}
		if mounted {
			if filesystem, err := filesystemAt(folder, name); err != nil || isKernelView(filesystem) {
				return false, err
			}
		}
		var stat unix.Stat_t
		if err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return false, err
		}
		return isFolder(&stat) && (options.Depth == 0 || depth < options.Depth), f.add(folder, name, shown, &stat)
	}
	return f.walk.tree(ctx, f.root, resolved)
}

func filesystemAt(folder int, name string) (*unix.Statfs_t, error) {
	entry, err := unix.Openat(folder, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(entry) }()
	var filesystem unix.Statfs_t
	return &filesystem, unix.Fstatfs(entry, &filesystem)
}

func isKernelView(filesystem *unix.Statfs_t) bool {
	return slices.Contains(kernelViews, uint32(filesystem.Type))
}

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

func fileInfo(path string, stat *unix.Stat_t) FileInfo {
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	case unix.S_IFIFO:
		mode |= fs.ModeNamedPipe
	case unix.S_IFBLK:
		mode |= fs.ModeDevice
	case unix.S_IFCHR:
		mode |= fs.ModeDevice | fs.ModeCharDevice
	}
	if stat.Mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if stat.Mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if stat.Mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return FileInfo{
		Path: path, Mode: mode, Size: stat.Size, Inode: stat.Ino, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(),
		UID: stat.Uid, GID: stat.Gid,
	}
}
