package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
	"stormtop/ui"
)

var errWatchNeedsTerminal = errors.New(`the dashboard needs a terminal (over SSH, use ssh -t). Without one:
  stormtop check [URL...]            prints the verdict
  stormtop record -o FILE [URL...]   records, to replay or report later`)

// newWatch returns the root command, which is the live dashboard.
func newWatch() *cobra.Command {
	var (
		live liveFlags
		w    watch
	)
	cmd := &cobra.Command{
		Use:   "stormtop [URL...]",
		Short: "Diagnose overload and retry storms on LLM serving nodes",
		Long: `Stormtop watches inference engines and the proxies in front of them, and says
what is wrong, whether it will heal by itself, and what to do.

Each URL is an engine or a proxy; host:port is enough. With none, stormtop tries
this machine's usual ports. In the dashboard, ? lists the keys.`,
		Example: `  stormtop
  stormtop localhost:8000 localhost:9901
  stormtop --log /var/log/envoy/access.log localhost:8000
  stormtop --kube -n llm
  stormtop --record incident.storm gpu-7:8000
  stormtop demo`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			// Arguments are checked even without a terminal, since one may be a mistyped command.
			if len(args) > 0 || ui.HasTerminal() {
				if w.session, err = live.open(cmd.Context(), args); err != nil {
					return err
				}
			}
			if !ui.HasTerminal() {
				return errWatchNeedsTerminal
			}
			return w.run(cmd)
		},
	}
	live.register(cmd)
	cmd.Flags().StringVar(&w.path, "record", "", "also save raw samples to this new `FILE`")
	registerLocal(cmd, &w.options)
	return cmd
}

func registerLocal(cmd *cobra.Command, options *ui.DashboardOptions) {
	cmd.Flags().BoolVar(&options.Local, "local", false, "show local time instead of UTC")
}

func newDashboard(options ui.DashboardOptions) *ui.Dashboard {
	options.SeriesBehind, options.ParseTime = dialect.SeriesBehind, stamp.Parse
	return ui.NewDashboard(options)
}

// A watch is a live session on the dashboard, with what is kept of it.
type watch struct {
	session   *session
	options   ui.DashboardOptions
	dashboard *ui.Dashboard
	backlog   output.Backlog

	path      string
	recording fetchWriter // nil without --record
	failure   error       // what stopped the recording
}

func (w *watch) run(cmd *cobra.Command) (err error) {
	w.useOneThread()
	w.options.Save, w.options.Note, w.options.Hint = w.save, w.session.note, w.session.hint
	w.dashboard = newDashboard(w.options)
	for _, text := range w.session.remarks {
		w.dashboard.Warn(text)
	}
	if w.path != "" {
		if w.recording, w.path, err = createOutput(w.path, 0); err != nil {
			return err
		}
		w.dashboard.SetRecording(true)
	}
	err = w.dashboard.Run(cmd.Context(), func(ctx context.Context) error {
		return w.session.run(ctx, w.keep, w.show)
	})
	if w.recording == nil {
		return err
	}
	if err = cmp.Or(err, w.failure, w.recording.Close()); err != nil {
		return err
	}
	if _, err := os.Stat(w.path); err == nil { // a recording with no sample is removed
		fmt.Fprintln(cmd.OutOrStdout(), "Recorded to", w.path)
	}
	return nil
}

// useOneThread suits a watch of a few pages, which needs a small part of one
// core. More threads only add the cost of waking each other, about a fifth.
func (w *watch) useOneThread() {
	const fewPages = 16
	if w.session.fleet == nil && w.session.cluster == nil && len(w.session.pages) <= fewPages && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// show adds who is behind the sockets' pseudonyms, which nothing but this screen gets.
func (w *watch) show(s *recipes.Snapshot) error {
	if sockets := w.session.sockets; sockets != nil {
		if s.Lead().Severity > recipes.Info {
			sockets.FindProcesses(s.Time)
		}
		s.Peers = sockets.Peers(s.Pools)
	}
	return w.dashboard.Add(s)
}

// keep never fails, since a full disk must not take the dashboard away in mid-incident.
func (w *watch) keep(f page.Fetch) error {
	w.backlog.Add(f)
	if w.recording != nil && w.failure == nil {
		if w.failure = w.recording.Write(f); w.failure != nil {
			w.dashboard.SetRecording(false)
			w.dashboard.Warn("recording stopped: " + w.failure.Error())
		}
	}
	return nil
}

// save writes the backlog to the working directory or, if that is not writable, to the temporary one.
func (w *watch) save() (message string, err error) {
	path := output.RecordingName(time.Now())
	span, err := w.backlog.Save(path)
	if errors.Is(err, fs.ErrPermission) {
		path = filepath.Join(os.TempDir(), path)
		span, err = w.backlog.Save(path)
	}
	return fmt.Sprintf("Saved the last %s to %s", span.Round(time.Second), path), err
}
