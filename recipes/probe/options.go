package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stormtop/recipes/probe/internal/record"
)

// Options describe an experiment. Start from [DefaultOptions]. Errors name each
// option by its flag of `stormtop probe`.
type Options struct {
	URL   string // an OpenAI-compatible API, whose key is read from STORMTOP_API_KEY
	Model string // may be empty if the API offers only one

	// Exactly one of these counts the engine's work.
	Metrics    []string // the address of every engine that URL leads to
	Journal    string   // the observer's file
	OpenRouter bool     // the generation records at URL

	Modes        []string      // "streaming", "non-streaming"; empty is all that the meter can count
	AnswerTokens int           // 0 suits the length to the engine's speed
	AfterChunks  int           // visible chunks before the client abandons
	CloseDelay   time.Duration // from abandoning to closing
	Hold         time.Duration // adds a client that reads nothing for this long, then closes

	// Each pair of a deadline and a number of filler streams is a further arm.
	Deadlines []time.Duration
	Loads     []int
	Attempts  int // for one task under a deadline

	// Each fault ("none", "503", "502", "stall") is a further arm. All but the
	// first need the fault proxy, which listens on Proxy and forwards to Upstream.
	Faults          []string
	Proxy, Upstream string

	Sets int // matched sets in each arm
	Seed uint64

	RequestBudget, TokenBudget int
}

// DefaultOptions lack only a URL and a way to count. They take about a minute.
func DefaultOptions() Options {
	return Options{AfterChunks: 8, Attempts: 3, Sets: 6, Seed: 1, RequestBudget: 500, TokenBudget: 100_000}
}

const (
	maxLoad         = 1024
	maxAttempts     = 100
	maxAnswerTokens = 1 << 17
	maxWait         = 4 * time.Minute
)

func (o Options) validate() error {
	meters := 0
	for _, chosen := range []bool{len(o.Metrics) > 0, o.Journal != "", o.OpenRouter} {
		if chosen {
			meters++
		}
	}
	badDeadline := func(d time.Duration) bool { return d <= 0 || d > maxWait }
	badLoad := func(n int) bool { return n < 0 || n > maxLoad }
	switch {
	case meters != 1:
		return errors.New("give one way to count the engine's work: --metrics ENGINE_URL, --journal FILE or --openrouter")
	case o.Sets < 1 || o.Sets > record.MaxSets:
		return fmt.Errorf("--sets must be from 1 to %d", record.MaxSets)
	case o.Attempts < 1 || o.Attempts > maxAttempts:
		return fmt.Errorf("--attempts must be from 1 to %d", maxAttempts)
	case o.AfterChunks < 1 || o.AfterChunks > maxAnswerTokens:
		return fmt.Errorf("--after must be from 1 to %d", maxAnswerTokens)
	case o.AnswerTokens != 0 && (o.AnswerTokens <= o.AfterChunks || o.AnswerTokens > maxAnswerTokens):
		return fmt.Errorf("--answer-tokens must be more than --after (%d) and at most %d", o.AfterChunks, maxAnswerTokens)
	case min(o.Hold, o.CloseDelay) < 0 || max(o.Hold, o.CloseDelay) > maxWait || slices.ContainsFunc(o.Deadlines, badDeadline):
		return fmt.Errorf("--hold, --close-delay and --deadline must be positive and at most %v", maxWait)
	case slices.ContainsFunc(o.Loads, badLoad):
		return fmt.Errorf("--load must be from 0 to %d", maxLoad)
	case len(o.Loads) > 0 && len(o.Deadlines) == 0:
		return errors.New("--load applies to the arms that --deadline adds; give both")
	case len(o.Deadlines) > 0 && o.Journal == "":
		return errors.New("--deadline needs --journal, since nothing else tells overlapping requests apart")
	case (o.Proxy == "") != (o.Upstream == ""):
		return errors.New("--proxy and --upstream go together: where the gateway sends, and the engine behind it")
	case o.OpenRouter && o.Proxy != "":
		return errors.New("--proxy cannot stand inside a hosted route")
	}
	_, badMode := o.streaming()
	_, badFault := o.faults()
	return cmp.Or(badMode, badFault)
}

func (o Options) meter() record.Meter {
	switch {
	case o.OpenRouter:
		return record.OpenRouter
	case o.Journal != "":
		return record.Journal
	}
	return record.Metrics
}

// streaming returns, for each mode, whether it streams.
func (o Options) streaming() ([]bool, error) {
	modes, err := choose("--mode", o.Modes, "streaming", "non-streaming")
	switch {
	case err != nil:
		return nil, err
	case o.OpenRouter && slices.Contains(modes, "non-streaming"):
		return nil, errors.New("--openrouter counts only streams, since an abandoned non-streaming request leaves no id to look up")
	case len(modes) == 1:
		return []bool{modes[0] == "streaming"}, nil
	case o.OpenRouter:
		return []bool{true}, nil
	}
	return []bool{true, false}, nil
}

func (o Options) faults() ([]record.Fault, error) {
	faults, err := choose("--fault", o.Faults, record.None, record.BeforeAdmission, record.AfterAdmission, record.Stall)
	if o.Proxy == "" && slices.ContainsFunc(faults, record.Fault.Injected) {
		return nil, errors.New("gateway faults need --proxy and --upstream, and a gateway that sends to the proxy")
	}
	return faults, err
}

// choose returns the choices that were named, each once.
func choose[T ~string](flag string, names []string, choices ...T) ([]T, error) {
	var chosen []T
	for _, name := range names {
		choice := T(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(choices, choice) {
			return nil, fmt.Errorf("%s takes any of %v, not %q", flag, choices, name)
		}
		if !slices.Contains(chosen, choice) {
			chosen = append(chosen, choice)
		}
	}
	return chosen, nil
}
