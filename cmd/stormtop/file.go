package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/input"
	"stormtop/sources/page"
)

// fileFlags are shared by the commands that diagnose a FILE.
type fileFlags struct {
	pastOnly bool // so no outlook is simulated

	hints    hintFlags
	log      logFlags
	span     span
	window   window // the span in the input that is being read, from its first fetch on
	columns  map[string]string
	warnings []string
	warn     func(string)            // told of damage that was skipped; standard error if nil
	earlier  func(*recipes.Snapshot) // given those before the span; may be nil
}

func (f *fileFlags) register(cmd *cobra.Command) { f.hints.register(cmd) }

// registerForms adds the flags that say how to read logs and tables.
func (f *fileFlags) registerForms(cmd *cobra.Command) {
	f.log.register(cmd)
	cmd.Flags().StringToStringVar(&f.columns, "column", nil, "what a table's column holds, as `HEADING=MEANING`, such as Queue=waiting")
}

func (f *fileFlags) registerSpan(cmd *cobra.Command) {
	f.registerForms(cmd)
	cmd.Flags().Var(&f.span.from, "from", "start at this time (UTC unless it has a zone), or this long after the first sample, such as 45s")
	cmd.Flags().Var(&f.span.to, "to", "end at this time, or this long after the first sample")
}

var errSpanEnded = errors.New("past the end of the span")

// each diagnoses the input at paths from its start, so that the baseline is
// known, and passes on the snapshots within the span. progress may be nil; its
// total is 0 for a pipe. All callbacks run on the caller's goroutine.
func (f *fileFlags) each(ctx context.Context, paths []string, progress func(done, total int64), onSnapshot func(*recipes.Snapshot) error) error {
	if err := f.hints.validate(); err != nil {
		return err
	}
	var last time.Time
	w, shown := &f.window, false
	p := pipeline{assembler: new(metrics.Assembler), monitor: recipes.NewMonitor(f.hints.Hints)}
	if !f.pastOnly {
		p.lookout = new(recipes.Lookout)
	}
	p.emit = func(s *recipes.Snapshot) error {
		last = s.Time
		switch {
		case s.Time.Before(w.from):
			if f.earlier != nil {
				f.earlier(s)
			}
			return nil
		case !w.to.IsZero() && s.Time.After(w.to):
			return errSpanEnded
		}
		shown = true
		s.Elapsed = max(0, s.Time.Sub(w.start))
		return onSnapshot(s)
	}
	err := readInput(ctx, f, paths, progress, dialect.Read, func(reading metrics.Reading) error {
		return p.step(p.assembler.Add(reading))
	})
	if err == nil {
		err = p.step(p.assembler.Flush())
	}
	switch {
	case err != nil && !errors.Is(err, errSpanEnded):
		return err
	case shown:
		return nil
	case err != nil:
		return fmt.Errorf("no sample lies in that span: the first is at %s", w.start.UTC().Format(time.RFC3339))
	}
	return fmt.Errorf("no sample lies in that span: the last is at %s, %s after the first",
		last.UTC().Format(time.RFC3339), last.Sub(w.start).Round(time.Second))
}

func (f *fileFlags) fetches(ctx context.Context, paths []string, take func(page.Fetch) error) error {
	return readInput(ctx, f, paths, nil, func(fetch page.Fetch) page.Fetch { return fetch }, take)
}

// readInput passes on each fetch of the input at paths. Reading and prepare have a
// goroutine of their own, so that they overlap take and a silent pipe cannot block Ctrl-C.
func readInput[T any](ctx context.Context, f *fileFlags, paths []string, progress func(done, total int64), prepare func(page.Fetch) T, take func(T) error) error {
	if slices.Contains(paths, "-") && term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("standard input is a terminal: name a file, or pipe one in")
	}
	if err := f.log.validate(); err != nil {
		return err
	}
	in, err := input.Open(paths...)
	if err != nil {
		return err
	}
	in.Columns, in.Log = f.columns, f.log.Options
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	items := readAhead(ctx, in, prepare)
	f.window = window{}
	// An engine's log yields nothing until all of it is read, so progress has its own clock.
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	if progress == nil {
		progress = func(int64, int64) {}
		if term.IsTerminal(int(os.Stderr.Fd())) && f.warn == nil {
			progress = showProgress(os.Stderr)
			defer progress(0, 0)
		}
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			progress(in.Progress())
		case item, more := <-items:
			switch {
			case !more:
				progress(in.Progress())
				return ctx.Err()
			case item.err != nil:
				return item.err
			case item.warning != "":
				f.report(item.warning)
				continue
			case f.window.start.IsZero():
				if f.window, err = f.span.within(in.Start()); err != nil {
					return err
				}
			}
			if err := take(item.fetch); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// showProgress keeps a line of a terminal up to date once an input has proved large. No bytes clear it.
func showProgress(w io.Writer) func(done, total int64) {
	const large, mb = 100 << 20, 1 << 20
	shown := false
	return func(done, total int64) {
		switch {
		case done >= large && total > 0:
			fmt.Fprintf(w, "\x1b[KRead %d of %d MB\r", done/mb, total/mb)
		case done >= large:
			fmt.Fprintf(w, "\x1b[KRead %d MB\r", done/mb)
		case shown:
			fmt.Fprint(w, "\x1b[K")
		}
		shown = done >= large
	}
}

// An inputItem is one of a fetch, a warning and an error.
type inputItem[T any] struct {
	fetch   T
	warning string
	err     error
}

func readAhead[T any](ctx context.Context, in *input.Input, prepare func(page.Fetch) T) <-chan inputItem[T] {
	items := make(chan inputItem[T], 64)
	send := func(item inputItem[T]) bool {
		select {
		case items <- item:
			return true
		case <-ctx.Done():
			return false
		}
	}
	in.Warn = func(message string) { send(inputItem[T]{warning: message}) }
	go func() {
		defer close(items)
		for fetch, err := range in.Fetches() {
			if !send(inputItem[T]{fetch: prepare(fetch), err: err}) {
				return
			}
		}
	}()
	return items
}

func (f *fileFlags) report(warning string) {
	f.warnings = append(f.warnings, warning)
	if f.warn != nil {
		f.warn(warning)
		return
	}
	fmt.Fprintln(os.Stderr, "stormtop: warning:", warning)
}
