package forecast

import (
	"container/heap"
	"math"
	"slices"
)

// A request is one attempt of a call, at the engine.
type request struct {
	call *call
	sent float64
	try  int

	phase                phase
	made                 float64 // steps of its answer, when it last began to decode
	computed, unfilled   float64 // tokens that were not cached, and those still to prefill
	lastStep             float64 // in which it will end
	index                int     // in the batch
	admitted, firstToken float64 // times, unknown until then
	answered, open       bool
}

type phase uint8

const (
	waiting phase = iota
	prefilling
	decoding
	gone
)

// A scheduler works as vLLM's does: first come, first served, with prefill in
// chunks beside the decodes, and the newest request preempted when the KV cache is full.
type scheduler struct {
	*model
	queue, preempted, prefills []*request
	decodes                    batch

	steps float64 // in which something decoded
	used  float64 // tokens in the KV cache
	taken float64 // tokens that were ever put there
	done  func(*request, float64)
}

// advance works from now until a request ends, a step has prefilled, or a step ends after until.
func (s *scheduler) advance(now, until, slowdown float64) float64 {
	s.preempt()
	prefilled := s.prefill(now)
	n := float64(len(s.decodes))
	if prefilled == 0 && n == 0 {
		return until
	}
	if prefilled > 0 && s.prefillsAlone {
		n = 0
	}
	seconds, steps := s.step+s.model.prefill*prefilled, 1.0
	if n > 0 {
		// Steps that only decode are all alike, so they are taken in one stride.
		if seconds += s.sequence*n + s.context*s.used; prefilled == 0 {
			steps = max(1, min(s.decodes[0].lastStep-s.steps, math.Ceil((until-now)/(seconds*slowdown)), math.Floor((s.kv-s.used)/(n*s.yield))))
		}
		grown := steps * n * s.yield
		seconds += s.context * (grown - n*s.yield) / 2
		s.steps, s.used, s.taken = s.steps+steps, s.used+grown, s.taken+grown
	}
	now += steps * seconds * slowdown

	for len(s.prefills) > 0 && s.prefills[0].unfilled == 0 {
		r := s.prefills[0]
		if s.prefills = slices.Delete(s.prefills, 0, 1); r.made == 0 {
			r.firstToken, r.made, s.used = now, 1, s.used+s.yield
		}
		r.phase, r.lastStep = decoding, s.steps+r.call.answer-r.made
		r.call.cached, r.call.evictedFrom = r.call.prompt, math.Inf(1)
		heap.Push(&s.decodes, r)
	}
	for len(s.decodes) > 0 && s.decodes[0].lastStep <= s.steps {
		r := s.decodes[0]
		s.drop(r)
		s.done(r, now)
	}
	return now
}

// prefill fills what is left of a step's tokens, and returns how many that took.
func (s *scheduler) prefill(now float64) (tokens float64) {
	room := max(1, chunk-float64(len(s.decodes)))
	for i := 0; tokens < room && (i < len(s.prefills) || s.admit(now)); i++ {
		r := s.prefills[i]
		some := min(r.unfilled, room-tokens)
		r.unfilled, tokens = r.unfilled-some, tokens+some
	}
	return tokens
}

// admit starts the oldest request, if there is a slot and room for its prompt.
func (s *scheduler) admit(now float64) bool {
	isGone := func(r *request) bool { return r.phase == gone }
	s.preempted = slices.DeleteFunc(s.preempted, isGone)
	for len(s.queue) > 0 && isGone(s.queue[0]) {
		pop(&s.queue)
	}
	from := &s.queue
	if len(s.preempted) > 0 {
		from = &s.preempted
	}
	running := float64(len(s.prefills) + len(s.decodes))
	if len(*from) == 0 || running >= min(s.slots, chunk) || running > 0 && s.used+s.size((*from)[0])+running*s.yield > s.kv {
		return false
	}
	r := pop(from)
	c := r.call
	cached := max(0, c.cached-max(0, s.taken-c.evictedFrom))
	r.phase, r.unfilled = prefilling, max(1, s.size(r)-cached)
	if r.made == 0 {
		r.admitted, r.computed = now, r.unfilled
	}
	s.prefills, s.used, s.taken = append(s.prefills, r), s.used+s.size(r), s.taken+s.size(r)
	return true
}

// size is the tokens that a request holds, as of when it last began to decode.
func (s *scheduler) size(r *request) float64 { return r.call.prompt + r.made*s.yield }

func (s *scheduler) preempt() {
	for s.used+float64(len(s.decodes))*s.yield > s.kv && len(s.decodes) > 1 {
		newest := s.decodes[0]
		for _, r := range s.decodes {
			if r.admitted > newest.admitted {
				newest = r
			}
		}
		s.drop(newest)
		newest.phase, s.preempted = waiting, slices.Insert(s.preempted, 0, newest)
	}
}

// drop takes a request out of the engine. Freed blocks are reused oldest first,
// so its prompt stays cached until all that was free before it has been taken.
func (s *scheduler) drop(r *request) {
	was, c := r.phase, r.call
	r.phase = gone
	switch was {
	case prefilling:
		s.prefills = slices.DeleteFunc(s.prefills, func(other *request) bool { return other == r })
	case decoding:
		heap.Remove(&s.decodes, r.index)
		r.made = c.answer - (r.lastStep - s.steps)
	default:
		return
	}
	c.cached, c.evictedFrom = s.size(r)-r.unfilled, s.taken+max(0, s.kv-s.used)
	s.used -= s.size(r)
}

func pop[T any](queue *[]T) (first T) {
	first, (*queue)[0] = (*queue)[0], first
	*queue = (*queue)[1:]
	return first
}

// A batch is a heap of the requests that decode, the next to end first.
type batch []*request

func (b batch) Len() int           { return len(b) }
func (b batch) Less(i, j int) bool { return b[i].lastStep < b[j].lastStep }
func (b batch) Swap(i, j int)      { b[i], b[j], b[i].index, b[j].index = b[j], b[i], j, i }

func (b *batch) Push(r any) {
	r.(*request).index = len(*b)
	*b = append(*b, r.(*request))
}

func (b *batch) Pop() any {
	last := (*b)[len(*b)-1]
	*b = (*b)[:len(*b)-1]
	return last
}
