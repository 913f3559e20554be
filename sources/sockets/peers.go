package sockets

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
)

// A peer is remembered for longer than any window shows it.
const peerMemory = 10 * time.Minute

type peer struct {
	metrics.Peer
	seen time.Time
}

func (w *Watch) meet(c *watched) {
	p := cmp.Or(w.peers[c.name], &peer{})
	p.Address, p.Port, p.Own, p.seen = c.peer.String(), c.port, c.peer == c.local, c.seen
	w.peers[c.name] = p
}

// Peers says who is behind the pools' callers. No Fetch holds any of it.
func (w *Watch) Peers(pools []metrics.Pool) map[string]metrics.Peer {
	w.mu.Lock()
	defer w.mu.Unlock()
	peers := map[string]metrics.Peer{}
	for i := range pools {
		for _, c := range pools[i].Callers {
			if p := w.peers[c.Name]; p != nil {
				peers[c.Name] = p.Peer
			}
		}
	}
	return peers
}

// FindProcesses names the process that holds most of each local peer's connections.
// That takes a walk through every open file, so it is done at most twice a minute.
func (w *Watch) FindProcesses(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.Sub(w.ownedAt) < 30*time.Second || len(w.peers) == 0 {
		return
	}
	w.ownedAt = now
	var ports []uint16
	for _, p := range w.peers {
		ports = append(ports, p.Port)
	}
	callers := new(kernel).callersOf(ports)
	if len(callers) == 0 {
		return
	}
	held := map[string]map[string]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is sound
	for _, file := range files {
		link, _ := os.Readlink(file) // it may be another user's, or have closed
		if address, calls := callers[link]; calls {
			if held[address] == nil {
				held[address] = map[string]int{}
			}
			held[address][filepath.Dir(filepath.Dir(file))]++
		}
	}
	for _, p := range w.peers {
		if counts := held[p.Address]; counts != nil {
			most := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
			name, _ := os.ReadFile(most + "/comm") // its arguments may hold a key
			p.Process = fmt.Sprintf("%s, pid %s", strings.TrimSpace(string(name)), filepath.Base(most))
		}
	}
}
