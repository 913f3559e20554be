package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"stormtop/sources/callerlog"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/ui"
)

func newConvert() *cobra.Command {
	var (
		file   fileFlags
		path   string
		rename bool
		leadIn time.Duration
	)
	cmd := &cobra.Command{
		Use:   "convert FILE... -o OUT",
		Short: "Turn any input into a recording or a scrape log",
		Long: `Convert reads the inputs that report does, and keeps only their numbers and your
notes; - is standard input. It writes a recording,
or a scrape log if OUT ends in .jsonl, .jsonl.gz or .jsonl.zst. Both give the
same timeline as the input.`,
		Example: `  stormtop convert curl-loop.txt -o incident.storm
  stormtop convert incident.storm -o incident.jsonl
  stormtop convert /var/lib/stormtop --from '2026-12-25 14:00' --to '2026-12-25 14:30' -o incident.storm`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return errors.New("name the file to write: -o OUT")
			}
			if leadIn < 0 {
				return errors.New("--lead-in cannot be negative")
			}
			out, err := output.Create(path)
			if err != nil {
				return err
			}
			status := ui.NewRecorderStatus(cmd.ErrOrStderr(), path)
			c := cut{window: &file.window, leadIn: leadIn, count: status.Count}
			if file.span.from == "" && !cmd.Flags().Changed("lead-in") {
				c.leadIn = math.MaxInt64 // a copy keeps the lead-in that its input has
			}
			read := func(write func(page.Fetch) error) error {
				c.write = write
				if err := file.fetches(cmd.Context(), args, c.take); !errors.Is(err, errSpanEnded) {
					return err
				}
				return nil
			}
			if rename {
				err = renamingCallers(cmd.Context(), filepath.Dir(path), read, out.Write)
			} else {
				err = read(out.Write)
			}
			switch err = cmp.Or(err, out.Close()); {
			case status.Samples() == 0 || rename && err != nil:
				_ = os.Remove(path) // it may hold a lead-in
				return cmp.Or(err, errors.New("no sample lies in that span"))
			case err != nil:
				return fmt.Errorf("%w; %s holds what came before", err, path)
			}
			status.Summarise()
			if before := c.from.Sub(c.first).Round(time.Second); c.marked || before >= time.Minute {
				fmt.Fprintf(cmd.ErrOrStderr(), "It also holds the %s before that, as a lead-in which is not shown. --lead-in 0 leaves it out.\n", before)
			}
			return nil
		},
	}
	file.registerSpan(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&rename, "rename-callers", false, "replace callers' names with caller-1, caller-2 and so on, for sharing")
	cmd.Flags().DurationVar(&leadIn, "lead-in", 0, "also keep this much from before --from, unshown, such as 30m, so that the cut is diagnosed as the whole was")
	return cmd
}

// renamingCallers goes through a private copy in folder, since every name must be known before the first is written.
func renamingCallers(ctx context.Context, folder string, read func(write func(page.Fetch) error) error, write func(page.Fetch) error) error {
	private, err := os.MkdirTemp(folder, ".stormtop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	path := filepath.Join(private, "named.storm")
	named, err := output.Create(path)
	if err != nil {
		return err
	}
	var renamer callerlog.Renamer
	err = read(func(f page.Fetch) error {
		renamer.Learn(f)
		return named.Write(f)
	})
	if err = cmp.Or(err, named.Close()); err != nil || !isFile(path) {
		return err
	}
	var again fileFlags
	whole := cut{window: &again.window, leadIn: math.MaxInt64, count: func(string, time.Time) {}, write: func(f page.Fetch) error { return write(renamer.Rename(f)) }}
	return again.fetches(ctx, []string{path}, whole.take)
}
