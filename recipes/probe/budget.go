package probe

import (
	"errors"
	"fmt"
	"sync"
)

var errBudgetSpent = errors.New("the budget is spent; raise --request-budget or --token-budget")

// A budget is what may still be sent. Every request draws on it first.
type budget struct {
	mu               sync.Mutex
	requests, tokens int
}

func (b *budget) take(tokens int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.requests < 1 || b.tokens < tokens {
		return errBudgetSpent
	}
	b.requests, b.tokens = b.requests-1, b.tokens-tokens
	return nil
}

// afford refuses a plan that, with the calibration, would not fit the budget.
func (o Options) afford(c cost) error {
	requests, tokens := c.requests+calibration.requests, c.tokens+calibration.tokens
	switch {
	case requests > o.RequestBudget:
		return fmt.Errorf("this needs %d requests or more, and --request-budget is %d; raise it or ask for less", requests, o.RequestBudget)
	case tokens > o.TokenBudget:
		return fmt.Errorf("this needs %d tokens or more, and --token-budget is %d; raise it or ask for less", tokens, o.TokenBudget)
	}
	return nil
}
