package sockets

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"stormtop/internal/redact"
	"stormtop/metrics"
)

func TestTheKernelListsConnections(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	caller, err := net.Dial("tcp", listener.Addr().String())
	must(err)
	defer caller.Close()
	served, err := listener.Accept()
	must(err)
	defer served.Close()
	_, err = caller.Write(make([]byte, 1234))
	must(err)
	_, err = io.ReadFull(served, make([]byte, 1234))
	must(err)

	for _, ports := range [][]uint16{{port}, {0, port}} {
		var seen []connection
		listens, err := new(kernel).list(ports, func(c connection) { seen = append(seen, c) })
		if err != nil || !listens || len(seen) != 1 || seen[0].received != 1234 || seen[0].peer.String() != "127.0.0.1" {
			t.Errorf("listens %t, with %+v: %v", listens, seen, err)
		}
	}
	listener.Close()
	if _, err := Open([]uint16{port}); err == nil {
		t.Error("it did not say that nothing listens")
	}
}

func TestALocalCallerHasItsAddressAndProcess(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	w, err := Open([]uint16{listener.Addr().(*net.TCPAddr).AddrPort().Port()})
	if err != nil {
		t.Fatal(err)
	}
	caller, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 9)}}).Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer caller.Close()
	if _, err := caller.Write(make([]byte, 1234)); err != nil {
		t.Fatal(err)
	}
	name, now := redact.Address("127.0.0.9"), time.Now()
	f := w.Fetch(now)
	w.FindProcesses(now)
	peer := w.Peers([]metrics.Pool{{Callers: []metrics.Caller{{Name: name}}}})[name]
	if peer.Address != "127.0.0.9" || peer.Own || !strings.HasSuffix(peer.Process, fmt.Sprint("pid ", os.Getpid())) || strings.Contains(fmt.Sprint(f.Layout), "127.0.0.9") {
		t.Errorf("%+v, and fetched %v", peer, f.Layout)
	}
}
