package dashboard

import (
	"cmp"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

type engineKey struct{ pool, engine string }

type engineRow struct{ recipes.Suspect }

func (e engineRow) key() any { return engineKey{e.Pool.Name, e.Name} }

func (e engineRow) subject() subject { return subject{history.Engine(e.Pool, e.Engine), &e.Signals} }

func (e engineRow) words() []string {
	return []string{e.Name, e.Pool.Name, ansi.Strip(string(e.state()))}
}

func enginesOf(s *recipes.Snapshot, pools []metrics.Pool) (rows []engineRow) {
	for _, e := range s.Suspects(pools) {
		rows = append(rows, engineRow{e})
	}
	return rows
}

// state is an engine's condition in a word or two.
func (e engineRow) state() view.Text {
	switch {
	case e.Source.Problem.Kind != "":
		return view.Red.Text(string(e.Source.Problem.Kind))
	case e.Source.Stale:
		return view.Red.Text("no answer")
	case e.Silence.Stalled():
		return view.Red.Text("no tokens")
	case e.Alternating:
		return view.Yellow.Text("alternating")
	case e.Blame.ID != "":
		return severityStyle(e.Blame.Severity).Text(e.Blame.ID)
	case e.Uptime > 0:
		return view.Faint.Text("up " + uptime(e.Engine))
	}
	return view.Faint.Text("up")
}

// A signalColumn shows one signal of a pool or an engine in a table.
type signalColumn struct {
	column
	signal metrics.Signal
}

var engineColumns = []signalColumn{
	{column{title: "waiting"}, metrics.QueueDepth},
	{column{title: "running"}, metrics.BatchSize},
	{column{title: "KV", width: 4}, metrics.KVShare},
	{column{title: "attempts"}, metrics.ArrivalRate},
	{column{title: "tokens", width: 7}, metrics.OutputTokenRate},
	{column{title: "step", width: 5}, metrics.StepTime},
	{column{title: "hits", width: 4}, metrics.CacheHitShare},
	{column{title: "finished"}, metrics.FinishRate},
	{column{title: "gave up"}, metrics.AbandonRate},
	{column{title: "first token p95"}, metrics.FirstTokenP95},
	{column{title: "prompt", width: 7}, metrics.PromptTokenRate},
	{column{title: "KV tokens"}, metrics.KVTokens},
	{column{title: "preempt"}, metrics.PreemptionRate},
	{column{title: "drafts"}, metrics.DraftAcceptance},
	{column{title: "API CPU"}, metrics.FrontendCPU},
}

// withSignals adds columns of signals to a table whose rows are pools or engines.
func (t table) withSignals(signals []signalColumn, of func(i int) subject) table {
	for _, c := range signals {
		t.columns = append(t.columns, c.column)
	}
	first := t.row
	t.row = func(i int) []view.Text {
		cells := first(i)
		for _, c := range signals {
			cells = append(cells, of(i).number(c.signal))
		}
		return cells
	}
	return t
}

// enginesView lists the engines and then the GPUs, above the figures of the selected one.
func (f *frame) enginesView(size view.Size) view.Text {
	l, gpus := &f.lists[enginesScreen], f.allGPUs()
	rows := enginesOf(f.snapshot, f.scope.Pools[:min(1, len(f.scope.Pools))])
	all := len(rows)
	rows = sift(f.sieve, rows)
	selected := l.setKeys(slices.Concat(keysOf(rows, engineRow.key), keysOf(gpus, func(g *metrics.GPUState) any { return history.GPU(g) })))
	caption := f.sieve.caption(len(rows), all)
	if len(l.keys) == 0 {
		return view.Rows(size, caption, view.Fill(noEngineView).If(all == 0))
	}
	names := nameColumn("engine", size.W/4, rows, func(e engineRow) string { return e.Name })
	t := table{
		columns: []column{names, {title: "state", width: 11, left: true}},
		rows:    len(rows),
		row: func(i int) []view.Text {
			return []view.Text{view.Plain.Text(shortName(rows[i].Name, names.width)), rows[i].state()}
		},
	}.withSignals(engineColumns, func(i int) subject { return rows[i].subject() })
	var below view.View
	hardware := view.Line(view.Faint.Text("No GPU is being read. From another host, add its dcgm-exporter, HOST:9400."))
	if len(gpus) > 0 {
		hardware = gpuTable(gpus, size.W).within(size.H/4, l.part(selected-len(rows)))
	}
	if selected < len(rows) {
		below = f.engineView(rows[selected])
	} else {
		below = f.gpuView(gpus[selected-len(rows)])
	}
	return view.Rows(size, caption, t.within(size.H*2/5, l), hardware, blank, view.Fill(below))
}

func (f *frame) engineView(engine engineRow) view.View {
	return func(size view.Size) view.Text {
		const figuresWidth = 41
		return view.Columns(size,
			view.Fixed(figuresWidth, func(size view.Size) view.Text { return f.engineFigures(engine, size) }),
			view.Fill(f.signalCharts(engine.subject(), batchPanel, tokensPanel, stepPanel, cachePanel, endingsPanel, waitPanel)))
	}
}

// engineFigures is the pool's latencies, above the engine's ranks or else its lesser signals.
func (f *frame) engineFigures(engine engineRow, size view.Size) view.Text {
	latency := f.latencyTable()
	room := size.H - latency.rows - 2
	lower := rankTable(engine.Ranks)
	if len(engine.Ranks) == 0 {
		lower = f.signalTable(engine.subject(), engine.Name, engineSignals, size.W)
		lower.rows = max(0, min(lower.rows, room-1))
	}
	return view.Rows(size, latency.within(size.H, nil), blank, view.Fill(lower.view(nil)).If(room >= 2))
}

var engineSignals = []metrics.Signal{
	metrics.PromptTokenRate, metrics.KVTokens, metrics.PreemptionRate, metrics.DraftAcceptance, metrics.FrontendCPU,
	metrics.Slowdown, metrics.OutputTokenRate, metrics.CacheHitShare, metrics.KVShare, metrics.BatchSize, metrics.QueueDepth,
}

func rankTable(ranks []metrics.Rank) table {
	columns := []column{{title: "rank", width: 12, left: true}, {title: "waiting"}, {title: "running"}, {title: "KV", width: 4}}
	ranks = slices.SortedStableFunc(slices.Values(ranks), func(a, b metrics.Rank) int { return cmp.Compare(b.Waiting, a.Waiting) })
	return table{columns, len(ranks), func(i int) []view.Text {
		r := ranks[i]
		return []view.Text{view.Plain.Text(r.Name), number(format.Count(r.Waiting)), number(format.Count(r.Running)), number(format.Share(r.KVUsage))}
	}}
}

var distributions = []struct {
	metrics.Distribution
	label string
	unit  metrics.Unit
}{
	{metrics.QueueTime, "queue", metrics.Seconds},
	{metrics.PrefillTime, "prefill", metrics.Seconds},
	{metrics.DecodeTime, "decode", metrics.Seconds},
	{metrics.RequestTime, "request", metrics.Seconds},
	{metrics.FirstTokenTime, "first token", metrics.Seconds},
	{metrics.TokenGap, "token gap", metrics.Seconds},
	{metrics.PromptSize, "prompt length", metrics.Count},
	{metrics.OutputSize, "answer length", metrics.Count},
}

// latencyTable shows the pool's histograms over the window.
func (f *frame) latencyTable() table {
	columns := []column{{title: "whole pool", width: 13, left: true}, {title: "mean", width: 5}, {title: "p50", width: 5}, {title: "p95", width: 5}, {title: "p99", width: 5}}
	if len(f.scope.Pools) == 0 {
		return table{}
	}
	return table{columns, len(distributions), func(i int) []view.Text {
		d := distributions[i]
		q := f.pool.Quantiles[d.Distribution]
		cells := []view.Text{view.Plain.Text(d.label)}
		for _, v := range []float64{q.Mean, q.P50, q.P95, q.P99} {
			cells = append(cells, number(format.Value(d.unit, v)))
		}
		return cells
	}}
}
