package dashboard

import (
	"cmp"
	"slices"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/history"
)

type poolKey string

// A fleetRow is a pool, or an engine of a pool that has several.
type fleetRow struct {
	key     any
	name    string
	state   func() canvas.Line
	subject subject
	pool    canvas.Line // an engine's pool, or the size of a pool
}

var fleetColumns = []signalColumn{
	{column{title: "queue"}, metrics.TotalQueueDepth},
	{column{title: "batch"}, metrics.BatchSize},
	{column{title: "arrive", width: 6}, metrics.ArrivalRate},
	{column{title: "done", width: 6}, metrics.FinishRate},
	{column{title: "KV", width: 4}, metrics.KVShare},
	{column{title: "give up"}, metrics.AbandonRate},
	{column{title: "capacity"}, metrics.Capacity},
	{column{title: "exec/call"}, metrics.ExecutionsPerCall},
	{column{title: "first token p95"}, metrics.FirstTokenP95},
	{column{title: "tokens", width: 7}, metrics.OutputTokenRate},
}

// drawFleet lists the pools and then their engines, each worst first.
func (f *frame) drawFleet(box canvas.Box) {
	l := &f.lists[fleetScreen]
	rows := f.fleetRows()
	selected := setRows(l, rows, func(r fleetRow) any { return r.key })
	if len(rows) == 0 {
		drawNoEngine(box)
		return
	}
	t := table{
		columns: []column{
			nameColumn("pools, then engines", box.W/4, rows, func(r fleetRow) string { return r.name }),
			{title: "state", width: 19, left: true},
		},
		rows: len(rows),
		row: func(i int) []canvas.Line {
			name := canvas.Plain.Text(rows[i].name)
			if _, pool := rows[i].key.(poolKey); pool {
				name = canvas.Bold.Text(rows[i].name)
			}
			return []canvas.Line{name, rows[i].state()}
		},
	}.withSignals(fleetColumns, func(i int) subject { return rows[i].subject })
	numbers := t.row
	t.columns = append(t.columns, column{title: "queue", width: 16, left: true}, column{width: rest, left: true})
	t.row = func(i int) []canvas.Line {
		return append(numbers(i), f.spark(rows[i].subject, metrics.TotalQueueDepth, 16), rows[i].pool)
	}
	charts := 0
	if box.H >= 30 {
		charts = box.H / 4
	}
	t.draw(box.CutTop(t.height(box.H-charts)), l)
	box.CutTop(1)
	f.drawSignals(box, rows[selected].subject, requestsPanel, waitingPanel, waitPanel, lossPanel, tokensPanel, cachePanel)
}

func (f *frame) fleetRows() (rows []fleetRow) {
	severities := map[string]recipes.Severity{}
	for _, finding := range f.snapshot.Findings {
		severities[finding.Pool] = max(severities[finding.Pool], finding.Severity)
	}
	for i := range f.snapshot.Pools {
		pool := &f.snapshot.Pools[i]
		size := count(len(pool.Engines), "engine")
		if len(pool.Engines) == 1 {
			size = pool.Engines[0].Name
		}
		rows = append(rows, fleetRow{poolKey(pool.Name), pool.Name, func() canvas.Line {
			verdict := f.snapshot.PoolVerdict(pool.Name)
			return verdictStyle(verdict, severities[pool.Name]).Text(verdict)
		}, subject{history.Pool(pool), &pool.Signals}, canvas.Faint.Text(size)})
	}
	engines := enginesOf(f.snapshot, f.snapshot.Pools)
	slices.SortStableFunc(engines, func(a, b engineRow) int { return cmp.Compare(severities[b.pool.Name], severities[a.pool.Name]) })
	for _, engine := range engines {
		if len(engine.pool.Engines) > 1 {
			rows = append(rows, fleetRow{engine.key(), engine.Name, engine.state, engine.subject(), canvas.Faint.Text(engine.pool.Name)})
		}
	}
	return rows
}
