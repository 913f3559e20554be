package sockets

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

// A stage is a kernel whose connections the test moves.
type stage struct {
	*Watch
	now         time.Time
	connections map[uint64]*connection
	last        page.Fetch
	shown       bool
}

func newStage() *stage {
	s := &stage{now: time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC), connections: map[uint64]*connection{}}
	s.Watch = newWatch(func(each func(connection)) (bool, error) {
		for c := range maps.Values(s.connections) {
			each(*c)
		}
		return true, nil
	})
	s.pass(time.Second)
	return s
}

func (s *stage) request(id uint64, size int64) {
	if s.connections[id] == nil {
		s.connections[id] = &connection{id: id, peer: netip.MustParseAddr("10.0.0.7")}
	}
	s.connections[id].received += size
	s.connections[id].sinceReceived = 0
}

func (s *stage) answer(id uint64, size int64) {
	s.connections[id].sent += size
	s.connections[id].sinceSent = 0
}

// pass lets time go by, with a look on each second.
func (s *stage) pass(span time.Duration) {
	const step = 100 * time.Millisecond
	for range span / step {
		s.now = s.now.Add(step)
		for c := range maps.Values(s.connections) {
			c.sinceReceived, c.sinceSent = c.sinceReceived+step, c.sinceSent+step
		}
		if s.now.Nanosecond() == 0 {
			s.last = s.Fetch(s.now)
			s.shown = s.last.Target != ""
		}
	}
}

func (s *stage) total(number int) (sum float64) {
	for i, value := range s.last.Values {
		if s.last.Layout.Series[i].Name == callers.Series[number] {
			sum += value
		}
	}
	return sum
}

func TestResendsAreSeenByTheirSize(t *testing.T) {
	for _, resends := range []bool{true, false} {
		s, sizes := newStage(), rand.New(rand.NewPCG(1, 2))
		for call := range uint64(30) {
			size := 600 + sizes.Int64N(3000)
			for try := range uint64(3) {
				if !resends {
					size = 600 + sizes.Int64N(3000)
				}
				s.request(3*call+try, size)
				s.answer(3*call+try, 150) // a stream's headers
				s.pass(4 * time.Second)
				delete(s.connections, 3*call+try)
				s.pass(400 * time.Millisecond)
			}
		}
		s.pass(time.Second)
		if want := map[bool]float64{true: 60}[resends]; s.total(callers.Attempts) != 90 || math.Abs(s.total(callers.Resends)-want) > want/5 {
			t.Errorf("%g resends of %g, want %g of 90", s.total(callers.Resends), s.total(callers.Attempts), want)
		}
		if timeout := s.total(callers.Timeout); math.Abs(timeout-4) > 0.5 || !math.IsNaN(s.total(callers.Answered)) {
			t.Errorf("timeout %g, answered %g", timeout, s.total(callers.Answered))
		}
	}
}

func TestAKeptConnectionCountsEachRequestButNoScrape(t *testing.T) {
	s := newStage()
	for range 10 {
		s.request(1, 600) // several scrapes between two looks
		s.answer(1, 60_000)
		s.pass(time.Second)
	}
	if s.shown {
		t.Fatal("scrapes were taken for calls")
	}
	for _, idle := range []time.Duration{0, 5 * time.Second, 0, 5 * time.Second} {
		s.request(2, 500)
		s.pass(time.Second)
		s.request(2, 500) // the rest of its body
		s.pass(3 * time.Second)
		s.answer(2, 900)
		s.pass(idle)
	}
	if got := fmt.Sprintf("%g in %g s", s.total(callers.Attempts), s.total(callers.Seconds)); got != "4 in 12 s" {
		t.Error(got)
	}
}

func TestOnlyLocalPortsAreWatched(t *testing.T) {
	got := LocalPorts([]string{"http://localhost:8000#gpu", "https://[::1]/metrics", "http://gpu.test:8001", "http://192.0.2.1:8002", "nvml:"})
	if !slices.Equal(got, []uint16{8000, 443}) {
		t.Error(got)
	}
}

func TestWhoWaitsIsSeenBeforeAnyRequestEnds(t *testing.T) {
	s := newStage()
	for id := range uint64(5) {
		s.request(id, 900)
	}
	s.request(5, 100) // a scrape
	s.pass(time.Second)
	if !s.shown || s.total(callers.Waiting) != 5 {
		t.Errorf("%v wait, and shown is %v", s.total(callers.Waiting), s.shown)
	}
	s.answer(0, 2000)
	delete(s.connections, 1)
	s.pass(time.Second)
	if s.total(callers.Waiting) != 3 {
		t.Errorf("%v wait after an answer and a close", s.total(callers.Waiting))
	}
}
