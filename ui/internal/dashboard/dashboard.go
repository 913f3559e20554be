// Package dashboard is the full-screen view of a live session or a replay.
//
// A feed adds snapshots to a history. The model holds the user's place in that
// history and the state of each screen. After every change it renders a frame,
// one file for each part:
//
//	header.go    what is watched, the time, and any source in trouble
//	verdict.go   the headline, on every screen and at every size
//	screens.go   routes to overview.go, queue.go, engines.go ...
//	timeline.go  severity over time
//	footer.go    the screens and keys, or a prompt or notice
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/noquery"
	"stormtop/ui/internal/view"
)

func init() { noquery.Restore() }

// Options are the user's choices, and what the dashboard needs from outside ui.
type Options struct {
	Replay  bool    // play the feed from its start while it loads, instead of following the feed
	Speed   float64 // of a replay; 0 is about one sample a second
	Name    string  // of what is replayed
	Caption string  // stays under the header
	Local   bool    // show local time instead of UTC

	SeriesBehind func(product string, signal metrics.Signal) []string
	ParseTime    func(text string, near time.Time) (time.Time, error)

	// Save, Note and Hint serve the keys of a live session. They may block.
	Save func() (message string, err error)
	Note func(text string)
	Hint func(metrics.Hints)
	// NoteAt keeps a note on a moment of a replay, and says where. It may be nil.
	NoteAt func(at time.Time, text string) (path string, err error)
}

// A Dashboard shows what its feed adds. Any goroutine may call its methods,
// and none waits for the terminal, so a stalled link cannot hold up a recording.
type Dashboard struct {
	options Options
	changed chan struct{}

	mu          sync.Mutex
	history     *history.History
	done, total int64
	warnings    []string // the first few
	moreWarned  int
	recording   bool
}

// New returns a dashboard with an empty history.
func New(options Options) *Dashboard {
	d := &Dashboard{options: options, changed: make(chan struct{}, 1), history: history.Live()}
	if options.Replay {
		d.history = history.Spooled()
	}
	return d
}

func (d *Dashboard) change(apply func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply()
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// Add takes the next snapshot.
func (d *Dashboard) Add(s *recipes.Snapshot) (err error) {
	d.change(func() { err = d.history.Add(s) })
	return err
}

// Precede takes a snapshot from before the span that is replayed, so that the charts do not start empty.
func (d *Dashboard) Precede(s *recipes.Snapshot) { d.change(func() { d.history.Precede(s) }) }

// Progress says how many bytes of a file have loaded. total is 0 if it is not known.
func (d *Dashboard) Progress(done, total int64) { d.change(func() { d.done, d.total = done, total }) }

// SetRecording says whether the session is being written to a file.
func (d *Dashboard) SetRecording(on bool) { d.change(func() { d.recording = on }) }

// Warn shows a warning under the header, and prints it again on exit.
func (d *Dashboard) Warn(text string) {
	const kept = 10
	d.change(func() {
		if len(d.warnings) < kept {
			d.warnings = append(d.warnings, text)
		} else {
			d.moreWarned++
		}
	})
}

// The renderer wakes this often a second, which is most of what an idle
// dashboard costs. It is the lowest rate that shows a key within 100 ms.
const framesPerSecond = 12

// Run takes over the terminal and runs feed, until the user quits, ctx ends or
// feed fails. It then restores the terminal and prints the verdict last shown.
// feed must return when its context ends.
func (d *Dashboard) Run(ctx context.Context, feed func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := newModel(d, view.LookOf(os.Getenv), os.Stdout)
	program := tea.NewProgram(m, tea.WithAltScreen(), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	context.AfterFunc(ctx, program.Quit)

	fed := make(chan error, 1)
	go func() {
		err := withoutPanic(ctx, feed)
		fed <- err
		if err != nil {
			stop()
			return
		}
		program.Send(loadedMsg{})
	}()

	_, err := program.Run()
	if ctx.Err() != nil {
		err = nil // after a hang-up there is no terminal to read or restore
	}
	stop()
	if feedErr := <-fed; !errors.Is(feedErr, context.Canceled) {
		err = errors.Join(feedErr, err)
	}
	m.printFarewell(os.Stdout, os.Stderr)
	return err
}

// withoutPanic turns a panic into an error, so that the terminal is restored before it is printed.
func withoutPanic(ctx context.Context, feed func(context.Context) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v\n%s", r, debug.Stack())
		}
	}()
	return feed(ctx)
}

func (m *model) printFarewell(out, errOut io.Writer) {
	if m.snapshot != nil {
		fmt.Fprint(out, m.summary())
	}
	for _, saved := range m.saved {
		fmt.Fprintln(out, format.Clean(saved))
	}
	for _, warning := range m.warnings {
		fmt.Fprintln(errOut, "stormtop: warning:", format.Clean(warning))
	}
	if m.moreWarned > 0 {
		fmt.Fprintf(errOut, "stormtop: and %d more warnings\n", m.moreWarned)
	}
}
