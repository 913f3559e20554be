package ui

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/report"
)

// An Exporter serves the latest snapshot: at /metrics for Prometheus, at
// /verdict as a line of the JSON timeline, and at /status as a page for people.
type Exporter struct {
	http.Handler
	latest    atomic.Pointer[recipes.Snapshot]
	recording *prometheus.GaugeVec // with no series unless there is a recording
}

// NewExporter returns an Exporter that has nothing to show yet.
func NewExporter() *Exporter {
	mux := http.NewServeMux()
	e := &Exporter{Handler: mux}
	e.recording = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "stormtop_recording_up", Help: "1 if --record is writing its samples, and 0 if it cannot."}, nil)
	registry := prometheus.NewRegistry()
	registry.MustRegister(e.recording, snapshotCollector{&e.latest, signalDescs("stormtop_", "pool"), signalDescs("stormtop_engine_", "pool", "engine")})
	// Two names can be alike once cleaned. That costs the second its series, not everyone the page.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	mux.Handle("GET /verdict", e.serveAs("application/json", func(w io.Writer, s *recipes.Snapshot) error {
		_, err := w.Write(report.AppendCheck(nil, s))
		return err
	}))
	mux.Handle("GET /status", e.serveAs("text/html; charset=utf-8", report.StatusHTML))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		to := "verdict"
		if strings.Contains(r.Header.Get("Accept"), "text/html") {
			to = "status"
		}
		http.Redirect(w, r, to, http.StatusFound)
	})
	return e
}

// Publish replaces the snapshot. It may be called while requests are served.
func (e *Exporter) Publish(s *recipes.Snapshot) { e.latest.Store(s) }

// SetRecording says whether the latest samples were saved.
func (e *Exporter) SetRecording(ok bool) {
	up := 0.0
	if ok {
		up = 1
	}
	e.recording.WithLabelValues().Set(up)
}

func (e *Exporter) serveAs(contentType string, write func(io.Writer, *recipes.Snapshot) error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		s := e.latest.Load()
		if s == nil {
			http.Error(w, "no scrape has ended yet", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", "no-store")
		_ = write(w, s) // the client has left
	}
}

var (
	statusDesc = prometheus.NewDesc("stormtop_status",
		"What stormtop check would exit with: 0 fine, 1 warning, 2 critical, 3 unknown.", nil, nil)
	verdictDesc = prometheus.NewDesc("stormtop_verdict",
		"1 for a pool's verdict: its headline finding, or healthy, idle or unknown.", []string{"pool", "verdict"}, nil)
	incidentDesc = prometheus.NewDesc("stormtop_incident",
		"1 while a pool's incident is open, with its worst severity so far; then 0, while a relapse would reopen it.", []string{"pool", "incident", "severity"}, nil)
	findingDesc = prometheus.NewDesc("stormtop_finding",
		"1 for each active finding.", []string{"pool", "finding", "severity", "confidence"}, nil)
	// As a label of stormtop_finding, the engine would split that series whenever the culprit changed.
	culpritDesc = prometheus.NewDesc("stormtop_finding_engine",
		"1 for each engine that an active finding is about.", []string{"pool", "finding", "engine"}, nil)
	engineDesc = prometheus.NewDesc("stormtop_engine_up",
		"1 if an engine's latest page was usable and is fresh.", []string{"pool", "engine"}, nil)
	sinceDesc = prometheus.NewDesc("stormtop_finding_start_timestamp_seconds",
		"When an active finding began, or was first seen.", []string{"pool", "finding"}, nil)
	sourceDesc = prometheus.NewDesc("stormtop_source_up",
		"1 if a target's latest page was usable and is fresh.", []string{"target", "product"}, nil)
	marginDesc = prometheus.NewDesc("stormtop_surge_margin_ratio",
		"The most calls, over today's, that heal after a minute in simulation; +Inf if any do.", []string{"pool"}, nil)
	timeDesc = prometheus.NewDesc("stormtop_snapshot_timestamp_seconds",
		"When the diagnosis was made.", nil, nil)
)

// An access log gives at most 13 callers: the heaviest, and the sum of the rest.
var callerDescs = [...]*prometheus.Desc{
	callerDesc("calls_per_second", "A caller's calls, without their retries."),
	callerDesc("attempts_per_second", "A caller's attempts, resent and refused ones included."),
	callerDesc("executions_per_call", "How often each of a caller's calls reaches an engine."),
	callerDesc("failed_call_share", "The share of a caller's calls that get no answer."),
}

func callerDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("stormtop_caller_"+name, help, []string{"pool", "caller"}, nil)
}

// engineSignals are few, since a fleet has hundreds of engines.
var engineSignals = []metrics.Signal{metrics.QueueDepth, metrics.BatchSize, metrics.ArrivalRate, metrics.AbandonRate, metrics.KVShare}

// signalDescs names each signal after its JSON key, with the unit spelt out as Prometheus asks.
func signalDescs(prefix string, labels ...string) (descs []*prometheus.Desc) {
	for i := range len(metrics.Signals{}) {
		info := metrics.Signal(i).Info()
		name := info.Key
		if stem, ok := strings.CutSuffix(name, "_per_s"); ok {
			name = stem + "_per_second"
		} else if stem, ok := strings.CutSuffix(name, "_s"); ok {
			name = stem + "_seconds"
		}
		descs = append(descs, prometheus.NewDesc(prefix+name, info.Formula, labels, nil))
	}
	return descs
}

type snapshotCollector struct {
	latest             *atomic.Pointer[recipes.Snapshot]
	signals, ofEngines []*prometheus.Desc
}

// Describe sends nothing, since which series exist depends on what is known.
func (snapshotCollector) Describe(chan<- *prometheus.Desc) {}

func (c snapshotCollector) Collect(page chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		for i := range labels {
			labels[i] = format.Clean(labels[i])
		}
		page <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	s := c.latest.Load()
	if s == nil {
		gauge(statusDesc, float64(recipes.StatusUnknown))
		return
	}
	status, _ := s.Status()
	gauge(statusDesc, float64(status))
	gauge(timeDesc, float64(s.Time.UnixMilli())/1000)
	up := map[string]float64{}
	for _, source := range s.Sources {
		if source.Problem.Kind == "" && !source.Stale {
			up[source.Target] = 1
		}
		gauge(sourceDesc, up[source.Target], source.Target, source.Product)
	}
	for _, f := range s.Findings {
		gauge(findingDesc, 1, f.Pool, f.ID, f.Severity.String(), string(f.Confidence))
		gauge(sinceDesc, float64(f.Since.Unix()), f.Pool, f.ID)
		for _, engine := range f.Engines {
			gauge(culpritDesc, 1, f.Pool, f.ID, engine)
		}
	}
	for i := range s.Pools {
		pool := &s.Pools[i]
		gauge(verdictDesc, 1, pool.Name, s.PoolVerdict(pool.Name))
		if outlook := s.Cases[pool.Name].Outlook; outlook.Margin > 0 {
			gauge(marginDesc, outlook.Margin, pool.Name)
		}
		if in := s.Cases[pool.Name].Incident; in != nil {
			open := 0.0
			if in.Open() {
				open = 1
			}
			gauge(incidentDesc, open, pool.Name, in.ID, in.Main.Severity.String())
		}
		for signal, value := range pool.Signals {
			if metrics.Known(value) {
				gauge(c.signals[signal], value, pool.Name)
			}
		}
		for _, engine := range pool.Engines {
			gauge(engineDesc, up[engine.Target], pool.Name, engine.Name)
			for _, signal := range engineSignals {
				if value := engine.Signals[signal]; metrics.Known(value) {
					gauge(c.ofEngines[signal], value, pool.Name, engine.Name)
				}
			}
		}
		for _, caller := range pool.Callers {
			for at, value := range [...]float64{caller.Calls, caller.Attempts, caller.ExecutionsPerCall, caller.FailedShare} {
				if metrics.Known(value) {
					gauge(callerDescs[at], value, pool.Name, caller.Name)
				}
			}
		}
	}
}
