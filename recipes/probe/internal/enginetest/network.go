package enginetest

import (
	"context"
	"net"
	"net/http"
	"sync"
	"syscall"
)

// A Network connects clients to listeners in memory, so that it works under
// testing/synctest's clock. Its zero value has no listeners.
type Network struct{ listeners sync.Map }

// Listen has the signature of [net.Listen].
func (n *Network) Listen(_, address string) (net.Listener, error) {
	l := &listener{address: address, connections: make(chan net.Conn), closed: make(chan struct{})}
	n.listeners.Store(address, l)
	return l, nil
}

// Transport returns a transport that reaches this network alone.
func (n *Network) Transport() *http.Transport {
	return &http.Transport{DialContext: n.dial, DisableKeepAlives: true}
}

func (n *Network) dial(_ context.Context, _, address string) (net.Conn, error) {
	found, _ := n.listeners.Load(address)
	l, ok := found.(*listener)
	if !ok {
		return nil, syscall.ECONNREFUSED
	}
	client, server := net.Pipe()
	select {
	case l.connections <- server:
		return client, nil
	case <-l.closed:
		return nil, syscall.ECONNREFUSED
	}
}

type listener struct {
	address     string
	connections chan net.Conn
	closed      chan struct{}
	closing     sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return &net.UnixAddr{Name: l.address} }
