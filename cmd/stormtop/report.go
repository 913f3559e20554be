package main

import (
	"bufio"
	"errors"

	"github.com/spf13/cobra"

	"stormtop/ui"
)

func newReport() *cobra.Command {
	var (
		file   fileFlags
		format string
	)
	cmd := &cobra.Command{
		Use:     "report FILE",
		Short:   "Write the timeline of a recorded incident",
		Example: "  stormtop report incident.jsonl.zst --format jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "jsonl" {
				return errors.New("--format must be jsonl")
			}
			out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			return errors.Join(file.each(cmd.Context(), args[0], nil, ui.Timeline(out)), out.Flush())
		},
	}
	file.register(cmd)
	file.registerSpan(cmd)
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl")
	return cmd
}
