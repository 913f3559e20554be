package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
			renamed := callerlog.Renamer()
			status := ui.NewRecorderStatus(cmd.ErrOrStderr(), path)
			if !cmd.Flags().Changed("lead-in") && strings.Contains(filepath.Base(path), ".jsonl") {
				leadIn = 0 // other programs read those
			}
			c := cut{window: window{span: file.span}, wanted: leadIn, count: status.Count, write: func(f page.Fetch) error {
				if rename {
					f = renamed(f)
				}
				return out.Write(f)
			}}
			err = file.fetches(cmd.Context(), args, c.take)
			if errors.Is(err, errSpanEnded) {
				err = nil
			}
			switch err = cmp.Or(err, out.Close()); {
			case status.Samples() == 0:
				_ = os.Remove(path) // it may hold a lead-in
				return cmp.Or(err, errors.New("no sample lies in that span"))
			case err != nil:
				return fmt.Errorf("%w; %s holds what came before", err, path)
			}
			status.Summarise()
			return nil
		},
	}
	file.registerSpan(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&rename, "rename-callers", false, "replace callers' names with caller-1, caller-2 and so on, for sharing")
	cmd.Flags().DurationVar(&leadIn, "lead-in", 30*time.Minute, "how much before --from a recording keeps, unshown, so that the cut is diagnosed as the whole was")
	return cmd
}

// stragglerWait is how far a fetch can lag behind later ones in a file, which lists them as they ended.
const stragglerWait = time.Minute

// A cut passes on the fetches in a span, those of the lead-in before it, and the latest earlier hints, which still hold.
type cut struct {
	window
	wanted time.Duration // of lead-in
	write  func(page.Fetch) error
	count  func(target string, at time.Time)

	held    []page.Fetch // hints and notes, until it is known where the cut begins
	started bool
}

func (c *cut) take(f page.Fetch) error {
	if isMark, err := c.see(f.Target, f.Note, f.Time); isMark || err != nil {
		return err
	}
	switch {
	case !c.started && f.Target == "":
		c.held = append(c.held, f)
		return nil
	case f.Time.Before(c.from.Add(-c.wanted)):
		return nil
	case !c.to.IsZero() && f.Time.Sub(c.to) > stragglerWait:
		return errSpanEnded
	case !c.to.IsZero() && f.Time.After(c.to):
		return nil
	case !c.started:
		if err := c.start(f.Time); err != nil {
			return err
		}
	}
	if !f.Time.Before(c.from) {
		c.count(f.Target, f.Time)
	}
	return c.write(f)
}

func (c *cut) start(at time.Time) (err error) {
	c.started = true
	if at.Before(c.from) {
		err = c.write(page.Fetch{Time: at, Note: cutMark + c.from.UTC().Format(time.RFC3339Nano)})
	}
	for _, f := range c.held {
		if f.Note == "" && f.Time.Before(c.from) {
			f.Time = at
		} else if f.Time.Before(c.from) {
			continue
		}
		err = cmp.Or(err, c.write(f))
	}
	return err
}
