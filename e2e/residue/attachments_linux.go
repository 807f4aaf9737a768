package residue

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// tcHeader is the kernel's tcmsg.
type tcHeader struct{ link, handle, parent, info uint32 }

func (n *network) dumpTC(request int, link, parent uint32, each func(tcHeader, attributes)) error {
	asked := make([]byte, nl.SizeofTcMsg)
	binary.NativeEndian.PutUint32(asked[4:], link)
	binary.NativeEndian.PutUint32(asked[12:], parent)
	return n.dump(request, asked, func(header []byte, a attributes) {
		h := attributes(header)
		each(tcHeader{h[4:8].native(), h[8:12].native(), h[12:16].native(), h[16:20].native()}, a)
	})
}

// place words where a qdisc or a filter is attached. The kernel numbers qdiscs
// from 8001: up, for all machines together, so such a number says nothing.
func place(handle uint32) string {
	switch major := handle >> 16; {
	case handle == netlink.HANDLE_ROOT:
		return "root"
	case handle == netlink.HANDLE_MIN_INGRESS:
		return "ingress"
	case handle == netlink.HANDLE_MIN_EGRESS:
		return "egress"
	case handle == netlink.HANDLE_INGRESS:
		return ""
	case major > 0x8000:
		return fmt.Sprintf("parent :%x", handle&0xffff)
	default:
		return fmt.Sprintf("parent %x:%x", major, handle&0xffff)
	}
}

// trafficControl lists qdiscs, classes and filters.
func (n *network) trafficControl() ([]Entry, error) {
	var found []Entry
	add := func(p *phrase, h tcHeader, command string) {
		p.say("on", p.link(n.name(h.link)), place(h.parent))
		entry := p.entry(Address)
		entry.Remedy = command
		found = append(found, entry)
	}
	var parents []tcHeader
	var classful []tcHeader
	err := n.dumpTC(unix.RTM_GETQDISC, 0, 0, func(h tcHeader, a attributes) {
		if h.handle == 0 {
			return // The kernel gave the link this one.
		}
		kind, command := a.get(nl.TCA_KIND).text(), ""
		switch kind {
		case "clsact":
			parents = append(parents, tcHeader{link: h.link, handle: netlink.HANDLE_MIN_EGRESS})
			fallthrough
		case "ingress":
			parents = append(parents, tcHeader{link: h.link, handle: netlink.HANDLE_MIN_INGRESS})
			command = remedy("tc", "qdisc", "del", "dev", n.name(h.link), kind)
		default:
			parents, classful = append(parents, h), append(classful, h)
			command = when(h.parent == netlink.HANDLE_ROOT, remedy("tc", "qdisc", "del", "dev", n.name(h.link), "root"))
		}
		add(&phrase{words: []string{"qdisc", kind}}, h, command)
	})
	if isLacking(err) {
		return nil, nil
	}
	for _, qdisc := range classful {
		err = errors.Join(err, n.dumpTC(unix.RTM_GETTCLASS, qdisc.link, qdisc.handle, func(h tcHeader, a attributes) {
			// Other qdiscs make their own classes, some of them as packets pass.
			if kind := a.get(nl.TCA_KIND).text(); kind == "htb" || kind == "hfsc" || kind == "drr" || kind == "qfq" {
				parents = append(parents, h)
				add(&phrase{words: []string{"class", kind, fmt.Sprintf(":%x", h.handle&0xffff)}}, h, "")
			}
		}))
	}
	for _, parent := range parents {
		err = errors.Join(err, n.dumpTC(unix.RTM_GETTFILTER, parent.link, parent.handle, func(h tcHeader, a attributes) {
			kind, options := a.get(nl.TCA_KIND).text(), a.get(nl.TCA_OPTIONS)
			// Each priority has a heading, and u32 has a hash table besides.
			if h.handle == 0 || kind == "u32" && options.get(nl.TCA_U32_SEL) == nil {
				return
			}
			p := &phrase{words: []string{"filter", kind, "pref", decimal(h.info >> 16)}}
			switch kind {
			case "bpf":
				p.say(options.get(nl.TCA_BPF_NAME).text())
			case "u32":
				selector := options.get(nl.TCA_U32_SEL)
				for keys := selector[min(len(selector), nl.SizeofTcU32Sel):]; len(keys) >= nl.SizeofTcU32Key; keys = keys[nl.SizeofTcU32Key:] {
					p.say(fmt.Sprintf("match %08x/%08x at %d", keys[4:8].big(), keys[:4].big(), int32(keys[8:12].native())))
				}
			}
			h.parent = parent.handle
			add(p, h, "")
		}))
	}
	return found, err
}

const netkitPrimary, netkitPeer = 54, 55 // BPF_NETKIT_*

var attachPoints = []struct {
	name string
	kind uint32
}{
	{"tcx ingress", unix.BPF_TCX_INGRESS}, {"tcx egress", unix.BPF_TCX_EGRESS},
	{"netkit primary", netkitPrimary}, {"netkit peer", netkitPeer},
}

// programs lists the BPF programs that are attached to links without a filter.
func (n *network) programs() ([]Entry, error) {
	var found []Entry
	add := func(link uint32, point string, ids []uint32) error {
		for _, id := range ids {
			name, err := programName(id)
			if absent(err) {
				continue
			} else if err != nil {
				return fmt.Errorf("BPF program %d: %w", id, err)
			}
			var p phrase
			p.say("bpf program", name, "on", p.link(n.name(link)), point)
			found = append(found, p.entry(Address))
		}
		return nil
	}
	for _, link := range n.indexes {
		if err := add(link, "xdp", n.xdp[link]); err != nil {
			return nil, err
		}
		for _, point := range attachPoints {
			ids, err := attachedPrograms(link, point.kind)
			if err == nil {
				err = add(link, point.name, ids)
			}
			if err != nil {
				return nil, fmt.Errorf("%s of %s: %w", point.name, n.name(link), err)
			}
		}
	}
	return found, nil
}

func bpf[T any](command uintptr, argument *T) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_BPF, command, uintptr(unsafe.Pointer(argument)), unsafe.Sizeof(*argument))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

// pinned gives the address of memory that the kernel is to fill.
func pinned[T any](pinner *runtime.Pinner, memory *T) uint64 {
	pinner.Pin(memory)
	return uint64(uintptr(unsafe.Pointer(memory)))
}

func attachedPrograms(link, kind uint32) ([]uint32, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	ids := new([64]uint32) // BPF_MPROG_MAX
	query := struct {
		link, kind, flags, attachFlags uint32
		ids                            uint64
		count, _                       uint32
		_                              [4]uint64
	}{link: link, kind: kind, ids: pinned(&pinner, ids), count: uint32(len(ids))}
	switch _, err := bpf(unix.BPF_PROG_QUERY, &query); {
	case err == nil:
		return ids[:query.count], nil
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOSYS), errors.Is(err, unix.ENXIO), errors.Is(err, unix.ENODEV),
		errors.Is(err, unix.EACCES) && (kind == netkitPrimary || kind == netkitPeer):
		// The kernel or the link has no such point, or the link has gone. A netkit
		// pair's programs belong to its primary end.
		return nil, nil
	default:
		return nil, err
	}
}

func programName(id uint32) (string, error) {
	program, err := bpf(unix.BPF_PROG_GET_FD_BY_ID, &struct{ id, _, _ uint32 }{id: id})
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(program) }()
	var pinner runtime.Pinner
	defer pinner.Unpin()
	info := new([80]byte) // bpf_prog_info, up to the end of its name
	_, err = bpf(unix.BPF_OBJ_GET_INFO_BY_FD, &struct {
		program, size uint32
		info          uint64
	}{uint32(program), uint32(len(info)), pinned(&pinner, info)})
	return fmt.Sprintf("%q (tag %x)", attributes(info[64:]).text(), info[8:16]), err
}
