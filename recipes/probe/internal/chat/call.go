package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"stormtop/recipes/probe/internal/record"
)

const callTimeout = 5 * time.Minute

// A Request says what to ask, when to give up on it, and what to do then.
type Request struct {
	Model, Prompt string
	Tag           int64
	Tokens        int
	Streaming     bool

	AfterChunks int           // abandon at this many visible chunks; 0 is never
	AfterTime   time.Duration // abandon this long after sending; 0 is never
	Condition   record.Condition
	CloseDelay  time.Duration // from abandoning to closing; a drain never closes
	OnMoment    func()        // told of each instant from which tokens are counted; may be nil
}

func (r Request) body() ([]byte, error) {
	body := map[string]any{
		"model":       r.Model,
		"messages":    []map[string]string{{"role": "user", "content": r.Prompt}},
		"max_tokens":  r.Tokens,
		"temperature": 0,
		"seed":        r.Tag,
		"stream":      r.Streaming,
	}
	if r.Streaming {
		body["stream_options"] = map[string]bool{"include_usage": true}
	}
	return json.Marshal(body)
}

// A Call is an attempt under way.
type Call struct {
	request   Request
	hangUp    context.CancelFunc
	abandoned chan struct{}
	done      chan struct{}

	mu      sync.Mutex
	attempt record.Attempt
	timers  []*time.Timer
	over    bool
}

// Start sends the request. Its connection is closed by the time Wait returns,
// which is at once if ctx ends.
func (c *Client) Start(ctx context.Context, request Request) *Call {
	ctx, hangUp := context.WithTimeout(ctx, callTimeout)
	call := &Call{request: request, hangUp: hangUp, abandoned: make(chan struct{}), done: make(chan struct{})}
	call.attempt = record.Attempt{Tag: request.Tag, Sent: record.Now()}
	if request.AfterTime > 0 {
		call.locked(func() { call.schedule(request.AfterTime, call.abandon) })
	}
	go func() {
		defer close(call.done)
		defer hangUp()
		err := call.read(ctx, c)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no complete answer in %v", callTimeout)
		}
		call.locked(func() { call.finish(err, c) })
	}()
	return call
}

// Wanted waits until the client stops waiting for the answer, and reports whether it came.
func (c *Call) Wanted() bool {
	select {
	case <-c.abandoned:
		return false
	case <-c.done:
		return c.attempt.Won()
	}
}

// Wait returns the attempt once its connection has ended.
func (c *Call) Wait() record.Attempt {
	<-c.done
	return c.attempt
}

func (c *Call) read(ctx context.Context, client *Client) error {
	question, err := c.request.body()
	if err != nil {
		return err
	}
	body, err := client.do(ctx, http.MethodPost, "chat/completions", nil, bytes.NewReader(question))
	if err != nil {
		return err
	}
	defer body.Close()
	if err := c.holdOff(ctx); err != nil {
		return err
	}
	outcome := errNotChat
	for event, err := range events(body, c.request.Streaming) {
		if err != nil {
			return err
		}
		c.locked(func() { c.receive(event) })
		if err := c.holdOff(ctx); err != nil {
			return err
		}
		if event.finishReason() != "" {
			outcome = nil
		} else if outcome != nil && len(event.Choices) > 0 {
			outcome = errors.New("the answer was cut off")
		}
	}
	return outcome
}

// holdOff keeps a client that has abandoned the call from reading on, unless it drains.
func (c *Call) holdOff(ctx context.Context) error {
	select {
	case <-c.abandoned:
		if c.request.Condition != record.Drain {
			<-ctx.Done()
		}
	default:
	}
	return ctx.Err()
}

// locked runs one of the steps below, unless the call is over.
func (c *Call) locked(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.over {
		step()
	}
}

func (c *Call) schedule(delay time.Duration, step func()) {
	c.timers = append(c.timers, time.AfterFunc(delay, func() { c.locked(step) }))
}

func (c *Call) receive(e event) {
	a := &c.attempt
	a.ID, a.UsageTokens = cmp.Or(a.ID, e.ID), cmp.Or(e.Usage.CompletionTokens, a.UsageTokens)
	if a.Abandoned != 0 || !c.request.Streaming {
		return
	}
	visible, reasoning := e.text()
	count(&a.Visible, visible)
	count(&a.Reasoning, reasoning)
	if a.FirstVisible == 0 && visible != "" {
		c.mark(&a.FirstVisible)
	}
	// A model may spend its whole answer reasoning, and must be left while some remains.
	if c.request.AfterChunks > 0 && (a.Visible.Chunks >= c.request.AfterChunks || a.Reasoning.Chunks > c.request.Tokens/2) {
		c.abandon()
	}
}

func count(total *record.Text, chunk string) {
	if chunk != "" {
		total.Chunks++
		total.Bytes += len(chunk)
	}
}

func (c *Call) abandon() {
	if c.attempt.Abandoned != 0 {
		return
	}
	c.mark(&c.attempt.Abandoned)
	close(c.abandoned)
	switch {
	case c.request.Condition == record.Drain:
	case c.request.CloseDelay > 0:
		c.schedule(c.request.CloseDelay, c.close)
	default:
		c.close()
	}
}

func (c *Call) close() {
	c.mark(&c.attempt.Closed)
	c.hangUp()
}

func (c *Call) mark(moment *record.Seconds) {
	*moment = record.Now()
	if c.request.OnMoment != nil {
		c.request.OnMoment()
	}
}

func (c *Call) finish(err error, client *Client) {
	c.over = true
	for _, timer := range c.timers {
		timer.Stop()
	}
	switch {
	case c.attempt.Closed != 0:
	case err != nil:
		c.attempt.Error = client.Scrub(err.Error())
	default:
		c.attempt.Completed = record.Now()
	}
}
