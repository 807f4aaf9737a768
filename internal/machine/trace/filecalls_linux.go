package trace

import "golang.org/x/sys/unix"

func opens(p place, flags int) decoder {
	return decoder{
		mayWait: true,
		only:    &argumentTest{flags, unix.BPF_JSET, unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC},
		file:    func(c call) change { return c.open(p, c.args[flags]) },
	}
}

// syncs is no step, but decides what a power cut after a later one leaves.
var syncs = decoder{other: func(call) change { return change{syncs: true} }}

func (c call) open(p place, flags uint64) (opened change) {
	defer func() { opened.syncsWrites = flags&(unix.O_DSYNC|unix.O_DIRECT) != 0 }()
	p.follow = flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0
	switch f := c.find(p); {
	case f.path == "":
	case !f.exists && flags&unix.O_CREAT != 0:
		return change{what: "create", path: f.path, fresh: true, routine: true}
	case f.is(unix.S_IFREG) && f.Size > 0 && flags&unix.O_TRUNC != 0:
		return change{what: "truncate", path: f.path}
	case flags&(unix.O_WRONLY|unix.O_RDWR) != 0:
		// No step, but WatchFiles must see the file before it is written.
		return change{path: f.path}
	}
	return change{}
}

// onFile decodes a call on one stored file.
func onFile(p place, decode func(call, file) change) decoder {
	return decoder{file: func(c call) change {
		if f := c.find(p); f.path != "" {
			return decode(c, f)
		}
		return change{}
	}}
}

func (c change) onlyIf(changes bool) change {
	if changes {
		return c
	}
	return change{}
}

func makes(what string, p place) decoder {
	return onFile(p, func(_ call, f file) change {
		return change{what: what, path: f.path, fresh: true, routine: what == "mkdir"}.onlyIf(!f.exists)
	})
}

func removes(p place) decoder {
	return onFile(p, func(_ call, f file) change {
		return change{what: "remove", path: f.path, routine: !f.is(unix.S_IFDIR)}.onlyIf(f.exists)
	})
}

func renames(from, to place) decoder {
	return onFile(to, func(c call, f file) change {
		source := c.find(from)
		return change{what: "rename", path: f.path, from: source.path, fresh: !f.exists}.onlyIf(source.exists && source.path != f.path)
	})
}

func truncates(p place) decoder {
	return onFile(p, func(c call, f file) change {
		return change{what: "truncate", path: f.path}.onlyIf(f.Size != int64(c.args[1]))
	})
}

func setsMode(p place, mode int) decoder {
	return onFile(p, func(c call, f file) change {
		return change{what: "chmod", path: f.path, routine: true}.onlyIf(f.exists && (f.Mode^uint32(c.args[mode]))&0o7777 != 0)
	})
}

func setsOwner(p place, user int) decoder {
	differs := func(wanted uint64, has uint32) bool { return int32(wanted) != -1 && uint32(wanted) != has }
	return onFile(p, func(c call, f file) change {
		return change{what: "chown", path: f.path}.onlyIf(differs(c.args[user], f.Uid) || differs(c.args[user+1], f.Gid))
	})
}

func mounts(what string, p place) decoder {
	return decoder{other: func(c call) change {
		path := c.find(p.followed()).path
		return change{what: what, path: path}.onlyIf(path != "")
	}}
}

// printing stands for a write to a pipe, whose name is the path. It is no step.
const printing = "print"

// writeTo decodes a write to the descriptor in an argument.
func (c call) writeTo(argument int) change {
	name := c.descriptorName(c.args[argument])
	if isPipe(name) {
		return change{what: printing, path: name}
	}
	f := c.openFile(c.args[argument], name)
	return change{what: "write", path: f.path, size: f.Size, counts: true}.onlyIf(f.is(unix.S_IFREG))
}

func (c call) write() change {
	written := c.writeTo(0)
	if written.what == "" {
		return c.send(c.args[1])
	}
	written.routine = true
	return written.onlyIf(c.args[2] > 0)
}

func copiesTo(argument int) decoder {
	return decoder{mayWait: true, other: func(c call) change { return c.writeTo(argument) }}
}

// fill is a write that returns no count, and whose new size the journal keeps.
func (c call) fill() change {
	written := c.writeTo(0)
	written.counts, written.syncs = false, true
	return written
}

func (c call) clone() change { return c.fill().onlyIf(uint32(c.args[1]) == unix.FICLONE) }
