// Package probe finds out whether a cancel reaches the engine. It sends chat
// requests, abandons them, and counts what the engine generates afterwards. It
// is the only part of stormtop that sends inference.
package probe

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"

	"stormtop/metrics"
	"stormtop/recipes/probe/internal/analysis"
	"stormtop/recipes/probe/internal/chat"
	"stormtop/recipes/probe/internal/meter"
	"stormtop/recipes/probe/internal/observer"
	"stormtop/recipes/probe/internal/record"
	"stormtop/sources/config"
	"stormtop/sources/dialect"
)

// Run carries out the experiment, telling progress what it will send and how
// far it is. Once trials have begun, whatever stops them (ctx included) gives a
// partial Result and no error. Every connection is closed when it returns.
func Run(ctx context.Context, options Options, progress io.Writer) (*Result, error) {
	return run(ctx, options, progress, network{chat.NewTransport(), net.Listen, newScraper})
}

// A network is all that a run touches beyond files.
type network struct {
	transport http.RoundTripper
	listen    func(network, address string) (net.Listener, error)
	scraper   func(address string) (meter.Scraper, error)
}

func newScraper(address string) (meter.Scraper, error) {
	target, err := new(config.Config).Target(address)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) metrics.Reading { return dialect.Read(target.Fetch(ctx)) }, nil
}

// A Result is a run's raw attempts and their analysis.
type Result struct {
	run    *record.Run
	report analysis.Report
}

func newResult(run *record.Run) *Result { return &Result{run, analysis.Analyse(run)} }

// Load analyses a run that [Result.Save] wrote, with the same outcome to the byte.
func Load(r io.Reader) (*Result, error) {
	run, err := record.Read(r)
	if err != nil {
		return nil, err
	}
	return newResult(run), nil
}

// Save writes the raw attempts.
func (r *Result) Save(w io.Writer) error { return json.NewEncoder(w).Encode(r.run) }

// CloseStops reports whether a close stops the engine, if the run could tell.
func (r *Result) CloseStops() (stops, known bool) {
	return r.report.Verdict == analysis.Stops, r.report.Verdict != analysis.Unknown
}

// String gives the verdict in a sentence, what to change, and the figures.
func (r *Result) String() string { return r.report.Text() }

// MarshalJSON gives the verdict and every measure.
func (r *Result) MarshalJSON() ([]byte, error) { return json.Marshal(r.report) }

// WriteObserver writes the engine plugin behind [Options.Journal] into dir.
func WriteObserver(dir string) error { return observer.Write(dir) }
