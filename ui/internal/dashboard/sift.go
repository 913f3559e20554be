package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

// A sieve is how the user has filtered and sorted the lists of pools and engines.
type sieve struct {
	filter string
	order  int // an index of orders
}

// After the first two, orders go by a signal, largest first.
var orders = []struct {
	name   string
	signal metrics.Signal
}{
	worstFirst: {name: "worst first"}, byName: {name: "by name"},
	{"by waiting", metrics.TotalQueueDepth}, {"by running", metrics.BatchSize}, {"by attempts", metrics.ArrivalRate},
	{"by KV", metrics.KVShare}, {"by gave up", metrics.AbandonRate}, {"by first token", metrics.FirstTokenP95},
}

const (
	worstFirst = iota
	byName
)

func (m *model) sifts() bool { return m.screen == fleetScreen || m.screen == enginesScreen }

// showList moves to a screen that the sieve applies to, and to its top.
func (m *model) showList() {
	switch {
	case m.sifts():
	case isFleet(m.snapshot):
		m.switchTo(fleetScreen)
	default:
		m.switchTo(enginesScreen)
	}
	m.lists[m.screen].selected, m.lists[m.screen].index = nil, 0
}

func (m *model) askForFilter() tea.Cmd {
	return m.ask("Filter", "words of a name, a pool or a state", func(text string) tea.Cmd {
		m.showList()
		m.sieve.filter = text
		return nil
	})
}

func (m *model) changeOrder(sign int) tea.Cmd {
	m.showList()
	m.sieve.order = (m.sieve.order + sign + len(orders)) % len(orders)
	return nil
}

// A siftable is a row. Its words start with its name.
type siftable interface {
	words() []string
	subject() subject
}

// sift keeps the rows that have every word of the filter, and sorts them. They come worst first.
func sift[T siftable](s sieve, rows []T) []T {
	if wanted := strings.Fields(strings.ToLower(s.filter)); len(wanted) > 0 {
		rows = slices.DeleteFunc(rows, func(row T) bool {
			text := strings.ToLower(strings.Join(row.words(), " "))
			return slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) })
		})
	}
	switch signal := orders[s.order].signal; s.order {
	case worstFirst:
	case byName:
		slices.SortStableFunc(rows, func(a, b T) int { return cmp.Compare(a.words()[0], b.words()[0]) })
	default: // an unknown number is less than any other
		slices.SortStableFunc(rows, func(a, b T) int { return cmp.Compare(b.subject().signals[signal], a.subject().signals[signal]) })
	}
	return rows
}

// caption says that a list is not the usual one, since a filter can hide what is worst.
func (s sieve) caption(shown, all int) view.Part {
	var filter view.Text
	if s.filter != "" {
		filter = view.Yellow.Text(fmt.Sprintf("%d of %d match %q", shown, all, s.filter))
	}
	return view.Line(view.Join(" · ", filter, accent.Text(orders[s.order].name), keyHint("esc", "resets"))).If(s != sieve{})
}
