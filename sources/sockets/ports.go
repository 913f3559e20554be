// Package sockets sees callers in this machine's TCP connections, where there is no access log.
package sockets

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// LocalPorts returns the ports of those URLs that are on this machine. It asks no name server.
func LocalPorts(urls []string) (ports []uint16) {
	for _, text := range urls {
		u, err := url.Parse(text)
		if err != nil || !isLocal(u.Hostname()) {
			continue
		}
		if port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), 10, 16); err == nil {
			ports = append(ports, uint16(port))
		}
	}
	return ports
}

func isLocal(host string) bool {
	ip := net.ParseIP(host)
	if ip == nil {
		own, _ := os.Hostname()
		return host == "localhost" || host != "" && strings.EqualFold(host, own)
	}
	if ip.IsLoopback() || ip.IsUnspecified() {
		return true
	}
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}
