package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"stormtop/sources/input"
	"stormtop/sources/page"

	"github.com/spf13/cobra"
)

func newNote() *cobra.Command {
	var file fileFlags
	cmd := &cobra.Command{
		Use:   "note FILE TIME TEXT...",
		Short: "Add a note to an incident that is over",
		Long: `Note saves your words in FILE.notes, or in stormtop.notes if FILE is a folder.
Report and replay show them at that time, and convert takes them into its
output. FILE itself is only read. To change or remove a note, edit that file.

TIME is in UTC unless it has a zone, or is how long after the first sample.`,
		Example: `  stormtop note incident.storm 14:07:30 capped Envoy at 64
  stormtop note engine.log 2m 'turned retries off'`,
		Args: cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.TrimSpace(strings.Join(args[2:], " "))
			if text == "" {
				return errors.New("the note is empty")
			}
			if err := file.span.from.Set(args[1]); err != nil {
				return err
			}
			w, last := &file.window, time.Time{}
			err := file.fetches(cmd.Context(), args[:1], func(f page.Fetch) error {
				if f.Target == "" {
					return nil
				}
				if last = f.Time; !last.Before(w.from) {
					return errSpanEnded
				}
				return nil
			})
			switch {
			case err == nil:
				return fmt.Errorf("that is after the last sample, at %s", last.UTC().Format(time.RFC3339))
			case !errors.Is(err, errSpanEnded):
				return err
			case w.from.Before(w.start.Truncate(time.Second)):
				return fmt.Errorf("that is before the first sample, at %s", w.start.UTC().Format(time.RFC3339))
			}
			in, err := input.Open(args[0])
			if err != nil {
				return err
			}
			path, err := in.AddNote(w.from, text)
			if err == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "Noted at %s, in %s\n", w.from.UTC().Format(time.RFC3339), path)
			}
			return err
		},
	}
	file.registerForms(cmd)
	return cmd
}
