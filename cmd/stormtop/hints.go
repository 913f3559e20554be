package main

import (
	"errors"

	"github.com/spf13/cobra"

	"stormtop/metrics"
)

// hintFlags are what the user knows and no page shows.
type hintFlags struct{ metrics.Hints }

func (h *hintFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&h.ClientTimeout, "client-timeout", 0, "how long callers wait for one attempt, such as 60s")
	flags.IntVar(&h.ClientAttempts, "client-attempts", 0, "attempts per call, the first included (the OpenAI SDKs make 3)")
	flags.IntVar(&h.Slots, "slots", 0, "requests that one engine runs at once (vLLM's --max-num-seqs)")
	flags.StringToStringVar(&h.Routes, "route", nil, "the model that a proxy's cluster or backend leads to, as `ROUTE=MODEL`")
}

func (h *hintFlags) validate() error {
	if h.ClientTimeout < 0 || h.ClientAttempts < 0 || h.Slots < 0 {
		return errors.New("--client-timeout, --client-attempts and --slots cannot be negative")
	}
	return nil
}
