package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"stormtop/recipes/probe/internal/record"
)

const warmUpTokens, timingTokens = 4, 48

var calibration = cost{requests: 2, tokens: warmUpTokens + timingTokens}

// calibrate proves that the meter sees the probe's requests, and times one.
func (e *experiment) calibrate(ctx context.Context) (pace, error) {
	// A gateway's first request is slow, and an engine shows some series only after one.
	arm := record.Arm{Fault: record.None, Streaming: true, Tokens: warmUpTokens}
	call, err := e.send(ctx, e.request(arm, record.Wait, 0), arm.Fault)
	if err != nil {
		return pace{}, err
	}
	switch warmUp := call.Wait(); {
	case !warmUp.Won():
		return pace{}, fmt.Errorf("%s: %s", e.record.URL, warmUp.Error)
	case e.proxy != nil && e.proxy.Forwarded(warmUp.Tag) == 0:
		return pace{}, fmt.Errorf("the request did not pass the fault proxy: point the gateway at %s, and let it forward the seed field", e.Proxy)
	}

	arm.Tokens = timingTokens
	trial, err := e.runTrial(ctx, arm, record.Wait, 0)
	if err != nil {
		return pace{}, err
	}
	if problem := e.meter().Unaccounted(arm, trial); problem != "" {
		return pace{}, errors.New(problem)
	}
	return paceOf(trial.Attempts[0], e.meter()), nil
}

// paceOf prefers the engine's own times, as a gateway may deliver a stream in bursts.
func paceOf(a record.Attempt, meter record.Meter) pace {
	first, last := record.Point{At: max(a.FirstVisible, a.Sent)}, record.Point{At: a.Completed, Total: a.Work.Total()}
	if points := a.Work.Tokens; meter != record.OpenRouter && len(points) > 1 {
		first, last = points[0], points[len(points)-1]
	}
	return pace{
		firstToken: max(first.At-a.Sent, 0).Duration(),
		perToken:   (last.At - first.At).Duration() / time.Duration(max(last.Total-first.Total, 1)),
	}
}
