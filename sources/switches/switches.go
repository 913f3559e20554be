// Package switches learns which settings of a proxy can be changed at run time,
// and their values. It only ever reads: GETs, show commands and files.
package switches

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"stormtop/internal/redact"
	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

const (
	// Values are read often enough to answer someone who has just pasted a command.
	valuesEvery = 3 * time.Second
	// Configurations can be large and seldom change. It is also the rest after a failure.
	configEvery = time.Minute
	// A look holds up the proxy's next scrape.
	patience = 2 * time.Second
	// A service mesh has thousands of clusters, and a list may have as many callers.
	mostSwitches = 256
)

// A proxy reads the switches of one product.
type proxy interface {
	// configure learns which switches exist.
	configure(context.Context) error
	read(context.Context) ([]metrics.Switch, error)
}

// A Source follows the switches of one target. It is not safe for concurrent use.
type Source struct {
	target    *scrape.Target
	field     string // that names callers
	header    string // the same as a pattern
	processes fs.FS  // as in /proc

	next, nextConfig time.Time
	proxy            proxy
	layout           *page.Layout
}

// Of returns the source of a target's switches. It does no I/O.
// A switch for one caller counts only if it goes by the header that names callers in the log.
func Of(target *scrape.Target, header string) *Source {
	words := regexp.MustCompile(`[a-zA-Z0-9]+`).FindAllString(cmp.Or(header, "user-agent"), -1)
	return &Source{target: target, field: header, header: "(?i:" + strings.Join(words, "[-_]") + ")", processes: os.DirFS("/proc")}
}

// After emits the switches if they are due, given the target's latest page.
// The page that it emits never has a problem: a failure is a switch of the kind Unread.
func (s *Source) After(ctx context.Context, latest page.Fetch, now func() time.Time, emit func(page.Fetch)) {
	if latest.Layout == nil || latest.Time.Before(s.next) {
		return
	}
	// Half a second early, since the scrape that is due may be stamped a moment too soon.
	s.next = latest.Time.Add(valuesEvery - time.Second/2)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	all, err := s.read(limited, latest)
	switch {
	case ctx.Err() != nil:
		return
	case s.proxy == nil:
		s.next = latest.Time.Add(configEvery)
		return
	case err != nil:
		all, s.nextConfig = []metrics.Switch{found(metrics.Unread, err.Error(), "", false)}, time.Time{}
		if s.layout == nil || s.layout.Series[0].Label("kind") == string(metrics.Unread) { // not just one bad moment
			s.next = latest.Time.Add(configEvery)
		}
	case len(all) == 0:
		all = []metrics.Switch{found(metrics.NoSwitch, "", "", false)}
	}
	emit(s.page(all[:min(len(all), mostSwitches)], now()))
}

func (s *Source) read(ctx context.Context, latest page.Fetch) ([]metrics.Switch, error) {
	if !latest.Time.Before(s.nextConfig) {
		if s.proxy = s.proxyFor(dialect.Read(latest).Product); s.proxy == nil {
			return nil, nil
		}
		if err := s.proxy.configure(ctx); err != nil {
			return nil, err
		}
		s.nextConfig = latest.Time.Add(configEvery)
	}
	return s.proxy.read(ctx)
}

func (s *Source) proxyFor(product string) proxy {
	local := process{s.processes, s.target.Page()}
	switch product {
	case "Envoy":
		return &envoy{target: s.target, header: s.header}
	case "HAProxy":
		return &haproxy{process: local, header: s.header}
	case "nginx":
		return &nginx{process: local, header: s.header}
	}
	return nil
}

func (s *Source) page(all []metrics.Switch, now time.Time) page.Fetch {
	series, values := make([]page.Series, len(all)), make([]float64, len(all))
	for i, one := range all {
		if one.Caller != "" { // as the log names it, since a list may hold keys
			one.Caller = redact.Caller(s.field, one.Caller)
		}
		series[i], values[i] = dialect.SwitchSeries(one), one.Value
	}
	if s.layout == nil || !slices.EqualFunc(series, s.layout.Series, page.SameSeries) {
		s.layout = page.NewLayout(series)
	}
	return page.Fetch{Target: dialect.SwitchesOf + s.target.Name(), Time: now, Layout: s.layout, Values: values}
}

// found is a switch that is on or off.
func found(kind metrics.SwitchKind, at, key string, on bool) metrics.Switch {
	s := metrics.Switch{Kind: kind, At: at, Key: key, Setting: metrics.Unknown()}
	if on {
		s.Value = 1
	}
	return s
}

// listing is a switch that is set caller by caller, and the callers that it is on for.
func listing(kind metrics.SwitchKind, at, key string, callers []string) []metrics.Switch {
	all := []metrics.Switch{found(kind, at, key, false)}
	slices.Sort(callers)
	for _, caller := range slices.Compact(callers) {
		on := found(kind, at, key, true)
		on.Caller = caller
		all = append(all, on)
	}
	return all
}
