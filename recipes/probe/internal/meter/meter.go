// Package meter counts what an engine did for each attempt, in three ways.
package meter

import (
	"context"
	"time"

	"stormtop/recipes/probe/internal/record"
)

// A Meter follows one trial at a time. An error means that no further trial
// could be counted either.
type Meter interface {
	// Begin is called before a trial's first request.
	Begin(ctx context.Context) error
	// Mark says that the count at this instant will be needed. It does not block.
	Mark()
	// End waits for the engine to be done with the attempts and fills in their
	// Work. A problem is a reason not to trust this one count.
	End(ctx context.Context, attempts []record.Attempt) (problem string, err error)
	// Engine names the product that has been counted, if the meter can tell.
	Engine() string
}

const (
	pollInterval = 50 * time.Millisecond
	// settleTime is how long nothing must happen before work counts as over.
	settleTime = 400 * time.Millisecond
	// stallTime is how long unfinished work may stand still.
	stallTime = time.Minute
)

// Sleep waits for d, or returns the reason that ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
