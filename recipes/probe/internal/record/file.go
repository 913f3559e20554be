package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

const (
	// MaxSets bounds the matched sets of one arm.
	MaxSets = 10_000

	maxFileBytes = 256 << 20
)

// Read reads a run that was saved as JSON, and checks what analysis relies on.
func Read(r io.Reader) (*Run, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("larger than %d MiB, the limit for a saved probe run", maxFileBytes>>20)
	}
	var run Run
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &run); err != nil {
		return nil, fmt.Errorf("not a saved probe run: %w", err)
	}
	if run.Format != Format {
		return nil, fmt.Errorf("not a saved probe run: its format is %q, not %q", Clean(run.Format), Format)
	}
	if err := run.check(); err != nil {
		return nil, fmt.Errorf("damaged probe run: %w", err)
	}
	return &run, nil
}

// Names are printed as they are, so they must be plain words.
var plainWord = regexp.MustCompile(`^[a-z0-9]+$`)

func (r *Run) check() error {
	if r.Sets < 1 || r.Sets > MaxSets || len(r.Arms) == 0 {
		return errors.New("it has no valid plan")
	}
	for i, arm := range r.Arms {
		odd := func(c Condition) bool { return !plainWord.MatchString(string(c)) }
		if !plainWord.MatchString(string(arm.Fault)) || len(arm.Conditions) == 0 || slices.ContainsFunc(arm.Conditions, odd) {
			return fmt.Errorf("arm %d has no valid fault and conditions", i)
		}
	}
	for i, trial := range r.Trials {
		planned := trial.Arm >= 0 && trial.Arm < len(r.Arms) && trial.Set >= 0 && trial.Set < r.Sets
		if !planned || !slices.Contains(r.Arms[trial.Arm].Conditions, trial.Condition) || len(trial.Attempts) == 0 {
			return fmt.Errorf("trial %d is empty or not in the plan", i)
		}
	}
	return nil
}
