package probe

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"stormtop/recipes/probe/internal/record"
)

const (
	blocks = 6

	// What is left of an answer at the close must outlast any polling for it:
	// Bifrost looks every half second, and SGLang, unless it streams, every four.
	timeToSpare       = 3 * time.Second
	sglangTimeToSpare = 5500 * time.Millisecond
	tokensToSpare     = 80
	longestAnswer     = 2048

	hostedAnswer = 1024
	// A short answer lets a gateway's retry succeed within its timeout.
	shortAnswer = 16

	trialOverhead = 600 * time.Millisecond // for the meter to see the engine idle
)

// A pace is how fast the stack answers one request.
type pace struct{ firstToken, perToken time.Duration }

func (p pace) timeFor(tokens int) time.Duration {
	return p.firstToken + time.Duration(tokens)*p.perToken
}

func (p pace) tokensIn(d time.Duration) int { return int(d / max(p.perToken, time.Millisecond)) }

// A plan is the experiment that some options come to at some pace.
type plan struct {
	Options
	pace pace
	arms []record.Arm
}

// newPlan takes options that are valid.
func newPlan(o Options, pace pace, engine string) plan {
	p := plan{Options: o, pace: pace}
	conditions := []record.Condition{record.Close, record.Drain}
	if o.Hold > 0 {
		conditions = append(conditions, record.Hold)
	}
	modes, _ := o.streaming()
	add := func(arm record.Arm) {
		for _, arm.Streaming = range modes {
			p.arms = append(p.arms, arm)
		}
	}
	for _, streaming := range modes {
		tokens := p.longAnswer()
		if engine == "SGLang" && !streaming {
			tokens = p.answerThatSpares(sglangTimeToSpare)
		}
		p.arms = append(p.arms, record.Arm{Fault: record.Abandon, Streaming: streaming, Tokens: tokens, Conditions: conditions})
	}
	loads := o.Loads
	if len(loads) == 0 {
		loads = []int{0}
	}
	for _, deadline := range o.Deadlines {
		// One length for the whole sweep, which an idle engine delivers in good time.
		tokens := cmp.Or(o.AnswerTokens, min(max(pace.tokensIn(slices.Min(o.Deadlines)/2), 4), longestAnswer))
		for _, load := range loads {
			add(record.Arm{Fault: record.Deadline, Tokens: tokens, Deadline: record.Seconds(deadline.Seconds()), Load: load, Conditions: conditions})
		}
	}
	faults, _ := o.faults()
	for _, fault := range faults {
		add(record.Arm{Fault: fault, Tokens: cmp.Or(o.AnswerTokens, shortAnswer), Conditions: []record.Condition{record.Wait}})
	}
	return p
}

// longAnswer is the length of answers to be abandoned, and the mean of filler streams.
func (p plan) longAnswer() int { return p.answerThatSpares(timeToSpare) }

func (p plan) answerThatSpares(spare time.Duration) int {
	switch {
	case p.AnswerTokens > 0:
		return p.AnswerTokens
	case p.OpenRouter:
		return p.AfterChunks + hostedAnswer
	}
	return p.AfterChunks + min(max(p.pace.tokensIn(spare+p.CloseDelay), tokensToSpare), longestAnswer)
}

// A cost is what is sent. Tokens are those asked for; a close makes the true number lower.
type cost struct {
	requests, tokens int
	time             time.Duration
}

// cost is an upper bound on tasks' requests and tokens, and an estimate of the rest.
func (p plan) cost() (c cost) {
	for _, arm := range p.arms {
		for _, condition := range arm.Conditions {
			attempts, took := 1, p.pace.timeFor(arm.Tokens)
			switch {
			case arm.Fault == record.Deadline:
				attempts = p.Attempts
				took += time.Duration(attempts) * arm.Deadline.Duration()
				if condition == record.Hold {
					took += p.Hold
				}
			case condition == record.Close:
				took = p.pace.timeFor(p.AfterChunks) + p.CloseDelay
			case condition == record.Hold:
				took = p.pace.timeFor(p.AfterChunks) + p.Hold
			}
			took += trialOverhead
			fillers := arm.Load * (2 + p.pace.tokensIn(took)/p.longAnswer())
			c.requests += p.Sets * (attempts + fillers)
			c.tokens += p.Sets * (attempts*arm.Tokens + fillers*p.longAnswer())
			c.time += time.Duration(p.Sets) * took
		}
	}
	return c
}

// A step is one matched set.
type step struct {
	arm, set   int
	conditions []record.Condition
}

// steps gives every arm its nth set before any has its next, so that drift in
// the stack touches all alike. Arms and conditions come in seeded order.
func (p plan) steps() []step {
	random := rand.New(rand.NewPCG(p.Seed, 0))
	var steps []step
	for set := range p.Sets {
		for _, arm := range random.Perm(len(p.arms)) {
			order := slices.Clone(p.arms[arm].Conditions)
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			steps = append(steps, step{arm, set, order})
		}
	}
	return steps
}

// block groups sets that are neighbours in time.
func (p plan) block(set int) int { return set * min(blocks, p.Sets) / p.Sets }

var topics = []string{
	"bridges", "tea", "lighthouses", "maps", "railways", "glass", "clocks", "paper",
	"canals", "bread", "telescopes", "bicycles", "libraries", "salt", "sailing", "printing",
}

// prompt asks for more than max_tokens allows, so that the limit sets the length.
func prompt(seed uint64, number int) string {
	topic := topics[(seed+uint64(number))%uint64(len(topics))]
	return fmt.Sprintf("Essay %d. Write at least 5000 words of plain prose on the history of %s. Begin at once, and do not summarise or stop early.", number, topic)
}
