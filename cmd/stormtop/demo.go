package main

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"stormtop/ui"
)

// The demos are what stormtop recorded on real GPUs.
var (
	//go:embed demo.storm
	demoLoop []byte
	//go:embed demo-agents.storm
	demoCollapse []byte
)

func newDemo() *cobra.Command {
	options := ui.DashboardOptions{Name: "demo"}
	cmd := &cobra.Command{
		Use:   "demo [loop|agents]",
		Short: "Replay a recorded retry loop, or a cache collapse",
		Long: `Demo replays four minutes of real vLLM on a real H200, behind real Envoy, sped up.
The model had Llama 3 8B's layers and random weights. The callers were synthetic,
with the lengths of a production trace. Envoy retried three times, after 18 s a try.

The engine is healthy at 70% load until a surge from 40 s to 60 s. Demand then
returns to 70%, but retries keep the engine overloaded and every call fails. At
134 s a cap is applied.

"demo agents" is coding agents on a real H100, behind HAProxy. A burst of new
sessions from 60 s to 80 s evicts their conversations from the cache, and it stays
so with no retry and no error. At 210 s HAProxy lets 13 in, the newest first.

The recordings hold raw samples only: the diagnosis is made as they load.`,
		Example:   "  stormtop demo\n  stormtop demo agents --speed 1",
		ValidArgs: []string{"loop", "agents"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			incident, stack := demoLoop, "Envoy on an H200"
			if slices.Contains(args, "agents") {
				incident, stack = demoCollapse, "HAProxy on an H100"
			}
			options.Caption = "A recording of real vLLM and " + stack + ", with synthetic callers."
			if !ui.HasTerminal() {
				return errors.New("the demo needs a terminal (over SSH, use ssh -t). Without one, use stormtop check or stormtop report")
			}
			copied, err := os.CreateTemp("", "stormtop-demo-")
			if err != nil {
				return err
			}
			defer os.Remove(copied.Name())
			_, err = copied.Write(incident)
			if err = cmp.Or(err, copied.Close()); err != nil {
				return err
			}
			return replay(cmd.Context(), new(fileFlags), []string{copied.Name()}, options)
		},
	}
	cmd.Flags().Float64Var(&options.Speed, "speed", 8, "play this many times as fast as it happened")
	registerLocal(cmd, &options)
	return cmd
}
