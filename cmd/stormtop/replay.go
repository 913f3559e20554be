package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"stormtop/sources/input"
	"stormtop/ui"
)

func newReplay() *cobra.Command {
	var (
		file    fileFlags
		options ui.DashboardOptions
	)
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Play a recording in the dashboard",
		Long: `Replay shows a recording, a scrape log or saved pages as they would have looked
live. FILE may be a folder, or - for standard input.

Space pauses, the arrows move in time, [ and ] jump between findings, t goes to
a time, < and > change the speed, and n adds a note. ? lists every key.`,
		Example: `  stormtop replay incident.storm
  stormtop replay --from 03:10 --to 03:40 --speed 8 /var/lib/stormtop`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !ui.HasTerminal() {
				return fmt.Errorf("replay needs a terminal (over SSH, use ssh -t). Without one, run: stormtop report %s", strings.Join(args, " "))
			}
			if options.Name = filepath.Base(args[0]); args[0] == "-" {
				options.Name = "standard input"
			} else if in, err := input.Open(args[0]); err == nil {
				options.NoteAt = in.AddNote
			}
			return replay(cmd.Context(), &file, args, options)
		},
	}
	file.register(cmd)
	file.registerSpan(cmd)
	cmd.Flags().Float64Var(&options.Speed, "speed", 0, "play this many times as fast as it happened (default one sample a second)")
	registerLocal(cmd, &options)
	return cmd
}

func replay(ctx context.Context, file *fileFlags, paths []string, options ui.DashboardOptions) error {
	if speed := options.Speed; speed != 0 && !(speed >= 0.1 && speed <= 100_000) {
		return errors.New("--speed must be from 0.1 to 100000")
	}
	options.Replay = true
	dashboard := newDashboard(options)
	file.warn, file.earlier = dashboard.Warn, dashboard.Precede
	return dashboard.Run(ctx, func(ctx context.Context) error {
		return file.each(ctx, paths, dashboard.Progress, dashboard.Add)
	})
}
