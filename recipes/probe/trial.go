package probe

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"stormtop/recipes/probe/internal/chat"
	"stormtop/recipes/probe/internal/meter"
	"stormtop/recipes/probe/internal/record"
)

const (
	// A non-streaming request is given at least this long to start before it is abandoned.
	startMargin = 250 * time.Millisecond
	// fillerLead is how long filler streams run before the task, and rest after a refusal.
	fillerLead = 500 * time.Millisecond
)

// runTrial runs one task, and waits until the engine is done with all of it.
func (e *experiment) runTrial(ctx context.Context, arm record.Arm, condition record.Condition, set int) (record.Trial, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	trial := record.Trial{Set: set, Block: e.block(set), Condition: condition}
	if err := e.counter.Begin(ctx); err != nil {
		return trial, err
	}
	stopFillers := e.startFillers(ctx, fail, arm.Load, set)
	trial.Attempts = e.runTask(ctx, fail, arm, e.request(arm, condition, set))
	var err error
	if len(trial.Attempts) > 0 {
		trial.Problem, err = e.counter.End(ctx, trial.Attempts)
	}
	if fillers := stopFillers(); len(fillers) > 0 && err == nil {
		// Where cancels are lost, these would otherwise run on into the next trial.
		_, err = e.counter.End(ctx, fillers)
		if !slices.ContainsFunc(fillers, func(a record.Attempt) bool { return a.Work.Requests > 0 }) {
			trial.Problem = "no filler stream reached the engine"
		}
	}
	if e.proxy != nil {
		for i, attempt := range trial.Attempts {
			trial.Attempts[i].Forwarded = e.proxy.Forwarded(attempt.Tag)
		}
	}
	return trial, cmp.Or(context.Cause(ctx), err)
}

func (e *experiment) request(arm record.Arm, condition record.Condition, set int) chat.Request {
	r := chat.Request{
		Model: e.Model, Prompt: prompt(e.Seed, set), Tokens: arm.Tokens, Streaming: arm.Streaming,
		Condition: condition, CloseDelay: e.CloseDelay, OnMoment: e.counter.Mark,
	}
	if condition == record.Hold {
		r.CloseDelay = e.Hold
	}
	switch {
	case arm.Fault == record.Deadline:
		r.AfterTime = arm.Deadline.Duration()
	case arm.Fault == record.Abandon && arm.Streaming:
		r.AfterChunks = e.AfterChunks
	case arm.Fault == record.Abandon:
		// Nothing is visible, so leave half a step after a stream would have shown that many chunks.
		r.AfterTime = max(e.pace.timeFor(e.AfterChunks)-e.pace.perToken/2, e.pace.firstToken+startMargin)
	}
	return r
}

// runTask retries at once, but only under a deadline. An abandoned attempt cannot win.
func (e *experiment) runTask(ctx context.Context, fail func(error), arm record.Arm, request chat.Request) []record.Attempt {
	tries := 1
	if arm.Fault == record.Deadline {
		tries = e.Attempts
	}
	var calls []*chat.Call
	for range tries {
		call, err := e.send(ctx, request, arm.Fault)
		if err != nil {
			fail(err)
			break
		}
		if calls = append(calls, call); call.Wanted() {
			break
		}
	}
	var attempts []record.Attempt
	for _, call := range calls {
		attempts = append(attempts, call.Wait())
	}
	return attempts
}

// startFillers keeps that many streams open until stop, which returns their attempts.
// Their lengths vary, so that slots free up one at a time, but alike throughout a set.
func (e *experiment) startFillers(ctx context.Context, fail func(error), load, set int) (stop func() []record.Attempt) {
	ctx, cancel := context.WithCancel(ctx)
	var streams sync.WaitGroup
	attempts := make([][]record.Attempt, load)
	for stream := range load {
		streams.Go(func() {
			random := rand.New(rand.NewPCG(e.Seed, uint64(set*maxLoad+stream)))
			for mean := e.longAnswer(); ctx.Err() == nil; {
				request := chat.Request{Model: e.Model, Prompt: prompt(e.Seed, random.IntN(1e6)), Tokens: mean/2 + 1 + random.IntN(mean), Streaming: true}
				call, err := e.send(ctx, request, record.None)
				if err != nil {
					if ctx.Err() == nil {
						fail(err)
					}
					return
				}
				if attempts[stream] = append(attempts[stream], call.Wait()); !call.Wanted() {
					_ = meter.Sleep(ctx, fillerLead) // the loop sees ctx end
				}
			}
		})
	}
	if load > 0 {
		_ = meter.Sleep(ctx, fillerLead) // the task sees ctx end
	}
	return func() []record.Attempt {
		cancel()
		streams.Wait()
		return slices.Concat(attempts...)
	}
}

// send is the only way that a request leaves the probe.
func (e *experiment) send(ctx context.Context, request chat.Request, fault record.Fault) (*chat.Call, error) {
	if err := cmp.Or(context.Cause(ctx), e.budget.take(request.Tokens)); err != nil {
		return nil, err
	}
	request.Tag = e.lastTag.Add(1)
	if e.proxy != nil {
		e.proxy.Expect(request.Tag, fault)
	}
	return e.client.Start(ctx, request), nil
}
