package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"stormtop/recipes/probe"
)

func newObserver() *cobra.Command {
	return &cobra.Command{
		Use:   "observer DIR",
		Short: "Write the engine plugin that lets probe count exactly under load",
		Long: `Writes a small Python plugin for vLLM and SGLang into DIR. An engine started with
DIR on its PYTHONPATH, and a file's path in STORMTOP_JOURNAL, appends a line to
that file for each admission, token batch and end of a request. No prompt or
answer is written, and a fault in the plugin does not reach the engine.`,
		Example: `  stormtop observer /opt/observer
  PYTHONPATH=/opt/observer STORMTOP_JOURNAL=/tmp/journal.jsonl vllm serve MODEL
  stormtop probe localhost:8000 --journal /tmp/journal.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if err := probe.WriteObserver(dir); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), `Wrote the observer. Start vLLM or SGLang with

  PYTHONPATH=%q STORMTOP_JOURNAL=/tmp/journal.jsonl

and then, on the same machine, run

  stormtop probe URL --journal /tmp/journal.jsonl
`, dir)
			return err
		},
	}
}
