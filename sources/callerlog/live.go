package callerlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"stormtop/metrics"
	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/internal/enginelog"
	"stormtop/sources/internal/follow"
	"stormtop/sources/page"
)

const (
	// mostPast bounds the bytes of a file that are read at the start, and so the wait for the first screen.
	// Limit: a followed log's past. The older part is not read.
	mostPast = 32 << 20
	// This many lines with no request among them are not just a proxy's words at its start.
	linesToGiveUp = 100
	// reopenPause keeps a pipe that is gone for good from taking a core. Its buffer holds far longer.
	reopenPause = 100 * time.Millisecond
)

// A Live is a log that is being written. Call Past once, and then Fetch.
type Live struct {
	target string
	now    func() time.Time
	file   *follow.File                  // nil for a pipe
	pipe   func() (io.ReadCloser, error) // opening a named one waits for its writer
	again  bool                          // another writer may come

	mu              sync.Mutex
	parser          *accesslog.Parser
	tally           *callers.Tally
	engines         *enginelog.Live
	past            *timeline // nil once the present is reached
	sieve           sieve
	from            time.Time
	lines, requests int
	offset          time.Duration // of the latest line from the clock, if that was too much
	ended           bool
}

// Open opens the file or pipe at path, or standard input if that is "-".
func Open(path string, options accesslog.Options, now func() time.Time) (*Live, error) {
	parser, err := accesslog.NewParser(options)
	if err != nil {
		return nil, err
	}
	l := &Live{target: targetOf(path), now: now, parser: parser, engines: enginelog.NewLive(), tally: callers.New(targetOf(path))}
	switch info, statErr := os.Stat(path); {
	case path == "-":
		l.pipe = func() (io.ReadCloser, error) { return os.Stdin, nil }
	case statErr != nil:
		err = statErr
	case info.Mode().IsRegular():
		l.file, err = follow.Open(path)
	case info.Mode()&os.ModeNamedPipe != 0:
		l.pipe, l.again = func() (io.ReadCloser, error) { return os.Open(path) }, true
	default:
		return nil, fmt.Errorf("--log %s: it is neither a file nor a pipe", path)
	}
	if err != nil {
		return nil, fmt.Errorf("--log %s: %w", path, errors.Unwrap(err))
	}
	return l, nil
}

// Name is the Target of every Fetch.
func (l *Live) Name() string { return l.target }

// Close releases a file. A pipe is read until it ends, so that its writer is never held up.
func (l *Live) Close() {
	if l.file != nil {
		l.file.Close()
	}
}

// Past reads what the log already holds, and returns a fetch for each step of the last span.
func (l *Live) Past(ctx context.Context, span, step time.Duration) (fetches []page.Fetch) {
	l.from = l.now().Add(-span)
	l.past = &timeline{tally: l.tally, step: step, emit: func(f page.Fetch) { fetches = append(fetches, f) }}
	if l.file == nil {
		go l.readPipe()
		l.awaitBacklog(ctx)
	} else if l.file.SkipOld(l.from, mostPast, l.timeOf) == nil {
		_ = l.file.Drain(l.now(), l.take) // the first Fetch meets any error again
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sieve.end(l.past.count); !l.past.due.IsZero() {
		l.past.advance(l.now())
	}
	l.past = nil
	return fetches
}

func (l *Live) timeOf(text string) time.Time {
	line, _ := l.parser.Parse(text)
	return line.End
}

// readPipe never leaves a named pipe without a reader, for which a proxy that restarts would wait for ever.
func (l *Live) readPipe() {
	var last io.Closer
	for {
		if pipe, err := l.pipe(); err == nil {
			if last != nil {
				last.Close()
			}
			last = pipe
			_ = follow.Stream(pipe, l.take) // however it ended, this writer has gone
		}
		l.mu.Lock()
		l.ended = true
		l.mu.Unlock()
		if !l.again {
			return
		}
		time.Sleep(reopenPause)
	}
}

// awaitBacklog returns when the flood of old lines, with which kubectl logs -f begins, has slowed.
func (l *Live) awaitBacklog(ctx context.Context) {
	const (
		look, flood          = 250 * time.Millisecond, 250 // lines in a look
		forFirstLine, forAll = 2 * time.Second, 5 * time.Second
	)
	for waited, before := look, 0; waited <= forAll && ctx.Err() == nil; waited += look {
		time.Sleep(look)
		l.mu.Lock()
		lines, ended := l.lines, l.ended
		l.mu.Unlock()
		if ended || lines-before < flood && (before > 0 || waited >= forFirstLine) {
			return
		}
		before = lines
	}
}

func (l *Live) take(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines, l.ended = l.lines+1, false
	l.engines.Add(text, l.now())
	line, ok := l.parser.Parse(text)
	if !ok {
		return
	}
	l.requests++
	now := l.now()
	if line.End.IsZero() && l.past == nil {
		line.End = now
	}
	switch offset := line.End.Sub(now); {
	case l.past != nil && (line.End.Before(l.from) || offset > longestLag):
	case l.past != nil && !line.Written().After(now):
		l.sieve.add(line, l.past.count)
	case offset.Abs() > longestLag:
		l.offset = offset
	default:
		if l.offset = 0; line.Path != "" {
			l.tally.Add(&line)
		}
	}
}

// Fetch gives the counters of all the lines so far.
func (l *Live) Fetch(context.Context) page.Fetch {
	var err error
	if l.file != nil {
		err = l.file.Drain(l.now(), l.take)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	problem := metrics.Problem{Kind: metrics.Unreadable}
	switch {
	case err != nil:
		problem.Detail = cmp.Or(errors.Unwrap(err), err).Error()
	case l.ended:
		problem = metrics.Problem{Kind: metrics.Unreachable, Detail: "the pipe has closed"}
	case l.requests == 0 && l.lines >= linesToGiveUp:
		problem.Detail = "no line is a request in a known format; give the proxy's with --log-format"
	case l.requests > 0 && l.parser.LacksName():
		problem.Detail = lacksName
	case l.offset != 0:
		problem.Detail = fmt.Sprintf("its lines are dated %s from this clock; if the proxy is in another time zone, set TZ to that", l.offset.Abs().Round(time.Minute))
	default:
		return l.tally.Fetch(l.now())
	}
	return page.Fetch{Target: l.target, Time: l.now(), Problem: problem}
}

// Engines gives the statistics that engines had printed by the latest Fetch, if it is their log.
func (l *Live) Engines() (page.Fetch, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f, found := l.engines.Fetch(l.target, l.now())
	return f, found && !l.ended
}
