package dashboard

import (
	"cmp"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

type poolKey string

// A fleetRow is a pool, or an engine of a pool that has several.
type fleetRow struct {
	key     any
	name    string
	state   func() view.Text
	numbers subject
	pool    view.Text // an engine's pool, or the size of a pool
}

func (r fleetRow) subject() subject { return r.numbers }

func (r fleetRow) words() []string {
	return []string{r.name, ansi.Strip(string(r.pool + " " + r.state()))}
}

var fleetColumns = []signalColumn{
	{column{title: "waiting"}, metrics.TotalQueueDepth},
	{column{title: "running"}, metrics.BatchSize},
	{column{title: "attempts"}, metrics.ArrivalRate},
	{column{title: "finished"}, metrics.FinishRate},
	{column{title: "KV", width: 4}, metrics.KVShare},
	{column{title: "gave up"}, metrics.AbandonRate},
	{column{title: "capacity"}, metrics.Capacity},
	{column{title: "attempts/call"}, metrics.ExecutionsPerCall},
	{column{title: "first token p95"}, metrics.FirstTokenP95},
	{column{title: "tokens", width: 7}, metrics.OutputTokenRate},
}

// fleetView lists the pools and then their engines, each worst first.
func (f *frame) fleetView(size view.Size) view.Text {
	l := &f.lists[fleetScreen]
	pools, engines := f.fleetRows()
	all := len(pools) + len(engines)
	rows := append(sift(f.sieve, pools), sift(f.sieve, engines)...)
	caption := f.sieve.caption(len(rows), all)
	selected := setRows(l, rows, func(r fleetRow) any { return r.key })
	if len(rows) == 0 {
		return view.Rows(size, caption, view.Fill(noEngineView).If(all == 0))
	}
	names := nameColumn("pools, then engines", size.W/4, rows, func(r fleetRow) string { return r.name })
	t := table{
		columns: []column{names, {title: "state", width: 19, left: true}},
		rows:    len(rows),
		row: func(i int) []view.Text {
			style := view.Plain
			if _, pool := rows[i].key.(poolKey); pool {
				style = view.Bold
			}
			return []view.Text{style.Text(shortName(rows[i].name, names.width)), rows[i].state()}
		},
	}.withSignals(fleetColumns, func(i int) subject { return rows[i].numbers })
	numbers := t.row
	t.columns = append(t.columns, column{title: "waiting", width: 16, left: true}, column{width: rest, left: true})
	t.row = func(i int) []view.Text {
		return append(numbers(i), f.spark(rows[i].numbers, metrics.TotalQueueDepth, 16), rows[i].pool)
	}
	others := 0 // rows that are not the table's
	if size.H >= 30 {
		others = size.H / 4
	}
	if f.sieve != (sieve{}) {
		others++
	}
	return view.Rows(size, caption, t.within(size.H-others, l), blank,
		view.Fill(f.signalCharts(rows[selected].numbers, demandPanel, presentPanel, waitPanel, lossPanel(rows[selected].numbers), tokensPanel, cachePanel)))
}

func (f *frame) fleetRows() (pools, rows []fleetRow) {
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
		pools = append(pools, fleetRow{poolKey(pool.Name), pool.Name, func() view.Text {
			verdict := f.snapshot.PoolVerdict(pool.Name)
			return verdictStyle(verdict, severities[pool.Name]).Text(verdict)
		}, subject{history.Pool(pool), &pool.Signals}, view.Faint.Text(size)})
	}
	engines := enginesOf(f.snapshot, f.snapshot.Pools)
	slices.SortStableFunc(engines, func(a, b engineRow) int { return cmp.Compare(severities[b.Pool.Name], severities[a.Pool.Name]) })
	for _, engine := range engines {
		if len(engine.Pool.Engines) > 1 {
			rows = append(rows, fleetRow{engine.key(), engine.Name, engine.state, engine.subject(), view.Faint.Text(engine.Pool.Name)})
		}
	}
	return pools, rows
}
