package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stormtop/sources/dialect"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/ui"
)

func newRecord() *cobra.Command {
	var (
		live        liveFlags
		path        string
		limit, keep longDuration
	)
	cmd := &cobra.Command{
		Use:   "record [URL...]",
		Short: "Save raw samples to a file, with no dashboard",
		Long: `Record saves raw samples until Ctrl-C or SIGTERM, even if its terminal closes. If
it is killed, at most the last 5 s are lost. It never overwrites a file.

With --keep, the output is a folder of files, of which the oldest are deleted.
Every command that takes a FILE takes that folder too.`,
		Example: `  stormtop record -o incident.storm localhost:8000 localhost:9901
  stormtop record -o load-test.storm --for 10m localhost:8000
  stormtop record -o /var/lib/stormtop --keep 48h localhost:8000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if keep > 0 && path == "" {
				return errors.New("--keep needs a folder: add -o FOLDER")
			}
			ctx := cmd.Context()
			session, err := live.open(ctx, args)
			if err != nil {
				return err
			}
			out, path, err := createOutput(path, time.Duration(keep))
			if err != nil {
				return err
			}
			if limit > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Duration(limit))
				defer cancel()
			}
			session.remark(cmd.ErrOrStderr())
			outliveTerminal()
			log := newLossyWriter(cmd.ErrOrStderr())
			defer log.close()
			status := ui.NewRecorderStatus(log, path)
			err = session.run(ctx, func(f page.Fetch) error {
				status.Show(dialect.Read(f))
				return out.Write(f)
			}, nil)
			err = cmp.Or(err, out.Close())
			status.Clear()
			switch {
			case err != nil:
				return err
			case !status.Answered():
				return errors.New("no target gave a usable page, so only errors were recorded")
			}
			status.Summarise()
			return nil
		},
	}
	live.register(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` or folder to write (default stormtop-TIME.storm)")
	cmd.Flags().Var(&limit, "for", "stop after this long")
	cmd.Flags().Var(&keep, "keep", "rotate files in a folder and keep this much, such as 48h or 7d")
	return cmd
}

type fetchWriter interface {
	Write(page.Fetch) error
	Close() error
}

// createOutput also returns the path that it settled on.
func createOutput(path string, keep time.Duration) (fetchWriter, string, error) {
	if keep > 0 {
		rotation, err := output.Rotate(path, keep)
		return rotation, path, err
	}
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		path = filepath.Join(path, output.RecordingName(time.Now()))
	}
	writer, err := output.Create(path)
	return writer, path, err
}

// A longDuration is a flag for a positive duration, which may be in days.
type longDuration time.Duration

func (d *longDuration) Type() string { return "duration" }

func (d *longDuration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *longDuration) Set(text string) error {
	text, scale := strings.ToLower(text), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && !strings.ContainsAny(days, "hms") {
		text, scale = days+"h", 24
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 || value > math.MaxInt64/scale {
		return errors.New("write a positive duration, such as 90s, 10m, 48h or 7d")
	}
	*d = longDuration(value * scale)
	return nil
}
