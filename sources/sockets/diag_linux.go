package sockets

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These follow linux/inet_diag.h, which package unix lacks.
type (
	diagID struct {
		localPort, peerPort [2]byte
		local, peer         [16]byte
		_                   uint32
		cookie              [8]byte
	}
	diagRequest struct {
		header                          unix.NlMsghdr
		family, protocol, extensions, _ uint8
		states                          uint32
		id                              diagID
	}
	diagReply struct {
		family, state, _, _ uint8
		id                  diagID
		_                   [4]uint32
		inode               uint32
	}
)

const (
	diagInfo  = 2 // the attribute that holds a TCPInfo
	listening = unix.BPF_TCP_LISTEN
)

// A kernel lists sockets as ss does, which needs no privileges.
type kernel struct{ buffer []byte }

// list passes on the open connections to ports, and reports whether anything listens on one.
func (k *kernel) list(ports []uint16, each func(connection)) (listens bool, err error) {
	var only uint16 // the kernel can pick out one port
	if len(ports) == 1 {
		only = ports[0]
	}
	err = k.dump(only, func(r *diagReply, info *unix.TCPInfo) {
		switch {
		case !slices.Contains(ports, binary.BigEndian.Uint16(r.id.localPort[:])):
		case r.state == listening:
			listens = true
		default:
			each(connectionOf(r, info))
		}
	})
	return listens, err
}

// callersOf gives the address of each of this machine's sockets that calls one of the ports, by its name among open files.
func (k *kernel) callersOf(ports []uint16) map[string]string {
	all := map[string]string{}
	_ = k.dump(0, func(r *diagReply, _ *unix.TCPInfo) { // a failure leaves them nameless
		if slices.Contains(ports, binary.BigEndian.Uint16(r.id.peerPort[:])) {
			all[fmt.Sprintf("socket:[%d]", r.inode)] = r.address(r.id.local).String()
		}
	})
	return all
}

func (r *diagReply) address(raw [16]byte) netip.Addr {
	if r.family == unix.AF_INET {
		return netip.AddrFrom4([4]byte(raw[:]))
	}
	return netip.AddrFrom16(raw).Unmap()
}

// dump passes on the open and listening sockets of one local port, or of all if it is zero.
func (k *kernel) dump(port uint16, take func(*diagReply, *unix.TCPInfo)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request := diagRequest{protocol: unix.IPPROTO_TCP, extensions: 1 << (diagInfo - 1), states: 1<<unix.BPF_TCP_ESTABLISHED | 1<<listening}
	request.header = unix.NlMsghdr{Len: uint32(unsafe.Sizeof(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	binary.BigEndian.PutUint16(request.id.localPort[:], port)
	for _, request.family = range []uint8{unix.AF_INET, unix.AF_INET6} {
		if err := unix.Sendto(fd, bytesOf(&request), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
			return err
		}
		if err := k.receive(fd, take); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) receive(fd int, take func(*diagReply, *unix.TCPInfo)) error {
	if k.buffer == nil {
		k.buffer = make([]byte, 32<<10) // the most that the kernel sends at once
	}
	var reply diagReply
	var info unix.TCPInfo
	for {
		n, err := unix.Read(fd, k.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(k.buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			switch m.Header.Type {
			case unix.NLMSG_DONE:
				return nil
			case unix.NLMSG_ERROR:
				return unix.Errno(-int32(binary.NativeEndian.Uint32(m.Data)))
			}
			attributes := m.Data[copy(bytesOf(&reply), m.Data):]
			info = unix.TCPInfo{}
			copy(bytesOf(&info), attribute(attributes, diagInfo)) // an older kernel's is shorter
			take(&reply, &info)
		}
	}
}

func attribute(all []byte, kind uint16) []byte {
	for len(all) >= unix.SizeofNlAttr {
		size := int(binary.NativeEndian.Uint16(all))
		if size < unix.SizeofNlAttr || size > len(all) {
			break
		}
		if binary.NativeEndian.Uint16(all[2:]) == kind {
			return all[unix.SizeofNlAttr:size]
		}
		all = all[min((size+3)&^3, len(all)):]
	}
	return nil
}

func connectionOf(r *diagReply, info *unix.TCPInfo) connection {
	return connection{
		id: binary.NativeEndian.Uint64(r.id.cookie[:]), peer: r.address(r.id.peer), local: r.address(r.id.local), port: binary.BigEndian.Uint16(r.id.localPort[:]),
		received: int64(info.Bytes_received), sent: int64(info.Bytes_acked),
		sinceReceived: time.Duration(info.Last_data_recv) * time.Millisecond, sinceSent: time.Duration(info.Last_data_sent) * time.Millisecond,
	}
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
