package residue

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// Messages are read attribute by attribute. The libraries' own types drop the
// expressions, filters and selectors that they do not know, and so would hide them.

// connection is a netlink socket in the thread's network namespace.
type connection struct {
	protocol int
	sockets  map[int]*nl.SocketHandle
}

func dial(protocol int) (*connection, error) {
	socket, err := nl.Subscribe(protocol)
	if err != nil {
		return nil, err
	}
	return &connection{protocol: protocol, sockets: map[int]*nl.SocketHandle{protocol: {Socket: socket}}}, nil
}

func (c *connection) close() { c.sockets[c.protocol].Close() }

// ask gives each answer's fixed header, which is as long as the request's, and its attributes.
func (c *connection) ask(request, flags int, header []byte, each func(header []byte, a attributes), filter ...*nl.RtAttr) error {
	message := nl.NewNetlinkRequest(request, flags)
	message.Sockets = c.sockets
	message.AddRawData(header)
	for _, attribute := range filter {
		message.AddRawData(attribute.Serialize())
	}
	return message.ExecuteIter(c.protocol, 0, func(answer []byte) bool {
		each(answer[:len(header)], answer[len(header):])
		return true
	})
}

func (c *connection) dump(request int, header []byte, each func(header []byte, a attributes), filter ...*nl.RtAttr) error {
	return c.ask(request, unix.NLM_F_DUMP, header, each, filter...)
}

// untilWhole reads a table again if it changed while it was read.
func untilWhole(read func() ([]Entry, error)) ([]Entry, error) {
	for range maxListings {
		if entries, err := read(); !errors.Is(err, nl.ErrDumpInterrupted) {
			return entries, err
		}
	}
	return nil, fmt.Errorf("it changed during each of %d readings", maxListings)
}

// attributes is a netlink attribute's value, which may be a list of further
// ones. That of an absent attribute is nil, and reads as zero.
type attributes []byte

func (a attributes) all() iter.Seq2[uint16, attributes] {
	return func(yield func(uint16, attributes) bool) {
		for len(a) >= unix.SizeofNlAttr {
			length := int(binary.NativeEndian.Uint16(a))
			if length < unix.SizeofNlAttr || length > len(a) || !yield(binary.NativeEndian.Uint16(a[2:])&nl.NLA_TYPE_MASK, a[unix.SizeofNlAttr:length]) {
				return
			}
			a = a[min(len(a), (length+3)&^3):]
		}
	}
}

func (a attributes) get(wanted uint16) attributes {
	for kind, value := range a.all() {
		if kind == wanted {
			return value
		}
	}
	return nil
}

func (a attributes) text() string {
	text, _, _ := bytes.Cut(a, []byte{0})
	return string(text)
}

// big reads a number in network byte order, as netfilter sends them.
func (a attributes) big() (number uint64) {
	for _, b := range a {
		number = number<<8 | uint64(b)
	}
	return number
}

// native reads a number of 1, 2 or 4 bytes in the machine's byte order.
func (a attributes) native() uint32 {
	switch len(a) {
	case 2:
		return uint32(binary.NativeEndian.Uint16(a))
	case 4:
		return binary.NativeEndian.Uint32(a)
	default:
		return uint32(a.big())
	}
}

// prefix reads an address and gives it a length. A negative one is the full length.
func (a attributes) prefix(bits int) netip.Prefix {
	address, _ := netip.AddrFromSlice(a)
	if bits < 0 {
		bits = address.BitLen()
	}
	return netip.PrefixFrom(address, bits)
}
