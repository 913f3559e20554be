package main

import (
	"cmp"
	_ "embed"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"stormtop/ui"
)

// demoIncident is a copy of testdata/incidents/loop-envoy-timeout.jsonl.zst.
//
//go:embed demo.jsonl.zst
var demoIncident []byte

func newDemo() *cobra.Command {
	options := ui.DashboardOptions{Name: "demo", Caption: "A recording of real vLLM and Envoy, with a stand-in GPU and synthetic callers."}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Replay a recorded retry loop",
		Long: `Demo replays three minutes of scrapes of real vLLM behind real Envoy, sped up.
The GPU was a stand-in that sleeps through each step, and the callers were
synthetic. Envoy retried twice, on a timeout of 8 s a try.

The engine is healthy at 70% load until a surge from 45 s to 65 s. Demand then
returns to 70%, but retries keep the engine overloaded. The recording holds raw
samples only: the diagnosis is made as it loads.`,
		Example: "  stormtop demo\n  stormtop demo --speed 1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !ui.HasTerminal() {
				return errors.New("the demo needs a terminal (over SSH, use ssh -t). Without one, use stormtop check or stormtop report")
			}
			copied, err := os.CreateTemp("", "stormtop-demo-")
			if err != nil {
				return err
			}
			defer os.Remove(copied.Name())
			_, err = copied.Write(demoIncident)
			if err = cmp.Or(err, copied.Close()); err != nil {
				return err
			}
			return replay(cmd.Context(), new(fileFlags), copied.Name(), options)
		},
	}
	cmd.Flags().Float64Var(&options.Speed, "speed", 8, "play this many times as fast as it happened")
	registerLocal(cmd, &options)
	return cmd
}
