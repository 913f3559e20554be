package sockets

import (
	"encoding/binary"
	"errors"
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
		localPort, _ [2]byte
		_, peer      [16]byte
		_            uint32
		cookie       [8]byte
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
		_                   [5]uint32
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
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	take := func(r *diagReply, info *unix.TCPInfo) {
		switch {
		case !slices.Contains(ports, binary.BigEndian.Uint16(r.id.localPort[:])):
		case r.state == listening:
			listens = true
		case r.family == unix.AF_INET:
			each(connectionOf(r, netip.AddrFrom4([4]byte(r.id.peer[:])), info))
		default:
			each(connectionOf(r, netip.AddrFrom16(r.id.peer).Unmap(), info))
		}
	}
	request := diagRequest{protocol: unix.IPPROTO_TCP, extensions: 1 << (diagInfo - 1), states: 1<<unix.BPF_TCP_ESTABLISHED | 1<<listening}
	request.header = unix.NlMsghdr{Len: uint32(unsafe.Sizeof(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	if len(ports) == 1 { // the kernel can pick out only one
		binary.BigEndian.PutUint16(request.id.localPort[:], ports[0])
	}
	for _, request.family = range []uint8{unix.AF_INET, unix.AF_INET6} {
		if err := unix.Sendto(fd, bytesOf(&request), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
			return false, err
		}
		if err := k.receive(fd, take); err != nil {
			return false, err
		}
	}
	return listens, nil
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

func connectionOf(r *diagReply, peer netip.Addr, info *unix.TCPInfo) connection {
	return connection{
		id: binary.NativeEndian.Uint64(r.id.cookie[:]), peer: peer,
		received: int64(info.Bytes_received), sent: int64(info.Bytes_acked),
		sinceReceived: time.Duration(info.Last_data_recv) * time.Millisecond, sinceSent: time.Duration(info.Last_data_sent) * time.Millisecond,
	}
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
