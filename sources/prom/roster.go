package prom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/promql"
	"stormtop/sources/page"
)

const (
	// Limit: the targets from Prometheus at one time. An error asks for --select.
	maxMembers = 2000
	// A service mesh has an Envoy in every pod, which is no evidence about the engines.
	// Limit: the series in Prometheus that mark proxies and GPUs. Those are left out, with a note.
	maxProxySignatures = 20_000
	// An engine that died this long before we look is still known for one, and so shown as down.
	signatureLookback = time.Hour
	// A target with no sample for this long has gone. Prometheus takes the same view.
	liveWindow = 5 * time.Minute
)

var (
	errTooManyMembers = httpx.Failure{Kind: metrics.Unreadable, Detail: fmt.Sprintf("more than %d targets match; narrow them with --select", maxMembers)}
	errTooManyProxies = httpx.Failure{Kind: metrics.Unreadable, Detail: "too many proxies and GPUs match, so they are left out; narrow them with --select"}
)

var (
	// placeLabels tell targets apart where no up series lists their labels, as after remote write.
	placeLabels = []string{"cluster", "instance", "job", "namespace", "pod"}
	// scraperLabels say who scraped a target rather than which it is.
	scraperLabels = []string{"job", "service", "endpoint", "container", "prometheus", "prometheus_replica", "replica", "__replica__"}
)

// An address is the two labels that every scraped series has.
type address struct{ job, instance string }

func addressOf(s page.Series) address { return address{s.Label("job"), s.Label("instance")} }

// A roster is the targets that Prometheus scrapes at the addresses of interest.
// Those that the selector leaves out are listed too, so that their series are
// not taken for a neighbour's.
type roster struct {
	at         map[address][]*member
	identities map[string]*identity
}

// An identity is a name that fetches bear. Members share one if Prometheus
// scrapes a target twice, or its job is renamed; one of them speaks at a time.
type identity struct {
	name    string
	labels  []page.Label
	current *member
}

// seriesOf sorts out the labels that the API returns.
func seriesOf(labels map[string]string) page.Series {
	s := page.Series{Name: page.Intern(labels["__name__"]), Labels: make([]page.Label, 0, len(labels))}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != "__name__" {
			s.Labels = append(s.Labels, page.Label{Name: page.Intern(name), Value: page.Intern(labels[name])})
		}
	}
	return s
}

// refresh adds the targets that have a signature between from and to, and drops those long gone.
func (r *roster) refresh(ctx context.Context, api *queryAPI, selector promql.Selector, from, to time.Time) error {
	from = from.Add(-signatureLookback)
	found, err := findSignatures(ctx, api, selector, true, from, to)
	if err != nil {
		return err
	}
	others, err := findSignatures(ctx, api, selector, false, from, to)
	if errors.Is(err, errTooManyProxies) {
		api.warn(err.Error())
	} else if err != nil {
		return err
	}
	found = append(found, others...)

	next := roster{at: map[address][]*member{}, identities: map[string]*identity{}}
	var jobs []string
	for _, s := range found {
		next.at[addressOf(s)], jobs = nil, append(jobs, s.Label("job"))
	}
	enrol := func(s page.Series) *member {
		at := addressOf(s)
		m := &member{target: page.Series{Labels: s.Labels}}
		if i := slices.IndexFunc(r.at[at], func(old *member) bool { return slices.Equal(old.target.Labels, s.Labels) }); i >= 0 {
			m = r.at[at][i]
		}
		next.at[at] = append(next.at[at], m)
		return m
	}
	if len(found) > 0 {
		err = api.series(ctx, promql.Selector{promql.OneOf("__name__", "up"), promql.OneOf("job", jobs...)}, from, to, func(up page.Series) error {
			if _, wanted := next.at[addressOf(up)]; wanted {
				enrol(up)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, s := range found {
		m := next.owner(s)
		if m == nil {
			m = enrol(page.Series{Labels: keepLabels(s.Labels, func(l page.Label) bool { return slices.Contains(placeLabels, l.Name) })})
		}
		m.want(dialect.SignatureOf(s.Name))
	}
	members := next.members()
	if len(members) > maxMembers {
		if err := next.checkLive(ctx, api, selector, to); err != nil {
			return err
		}
	}
	for _, m := range members {
		if m.identity != nil {
			next.identities[m.identity.name] = m.identity
		}
	}
	for _, m := range members {
		if m.identity == nil {
			m.identity = next.identify(m)
		}
	}
	*r = next
	return nil
}

// checkLive refuses too many targets at one time. A rollout leaves as many again that are gone.
func (r *roster) checkLive(ctx context.Context, api *queryAPI, selector promql.Selector, now time.Time) error {
	live := map[*member]bool{}
	names := slices.Sorted(maps.Keys(dialect.Signatures()))
	// Shorter than liveWindow, so that the old pods are soon out of it.
	return api.series(ctx, append(promql.Selector{promql.OneOf("__name__", names...)}, selector...), now.Add(-lateSampleAllowance), now, func(s page.Series) error {
		if m := r.owner(s); m != nil {
			live[m] = true
		}
		if len(live) > maxMembers {
			return errTooManyMembers
		}
		return nil
	})
}

func findSignatures(ctx context.Context, api *queryAPI, selector promql.Selector, engines bool, from, to time.Time) ([]page.Series, error) {
	var names []string
	for name, c := range dialect.Signatures() {
		if c.Engine == engines {
			names = append(names, name)
		}
	}
	var found []page.Series
	add := func(s page.Series) error {
		switch found = append(found, s); {
		case !engines && len(found) > maxProxySignatures:
			return errTooManyProxies
		case len(found) > page.MaxSeries:
			return errTooManyMembers
		}
		return nil
	}
	err := api.series(ctx, append(promql.Selector{promql.OneOf("__name__", names...)}, selector...), from, to, add)
	if err == nil && slices.ContainsFunc(found, func(s page.Series) bool { return strings.HasPrefix(s.Name, "envoy_") }) {
		err = api.series(ctx, append(promql.Selector{promql.Like("__name__", dialect.DottedCluster)}, selector...), from, to, add)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// owner returns the target that a series was scraped from: the one with the most labels, all of them on the series.
func (r *roster) owner(s page.Series) (best *member) {
	for _, m := range r.at[addressOf(s)] {
		foreign := slices.ContainsFunc(m.target.Labels, func(l page.Label) bool { return s.Label(l.Name) != l.Value })
		if !foreign && (best == nil || len(m.target.Labels) > len(best.target.Labels)) {
			best = m
		}
	}
	return best
}

// members returns the targets to read, in a fixed order that keeps each job together.
func (r *roster) members() (members []*member) {
	for _, at := range slices.SortedFunc(maps.Keys(r.at), func(a, b address) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.instance, b.instance))
	}) {
		for _, m := range r.at[at] {
			if len(m.wanted) > 0 {
				members = append(members, m)
			}
		}
	}
	return members
}

// identify names a target by its instance and pod, and by what sets it apart if another has both.
func (r *roster) identify(m *member) *identity {
	place := keepLabels(m.target.Labels, func(l page.Label) bool { return !slices.Contains(scraperLabels, l.Name) })
	u := url.URL{Scheme: "http", Host: m.target.Label("instance"), Fragment: m.target.Label("pod")}
	if parsed, err := url.Parse("//" + u.Host); err != nil || parsed.Host != u.Host || u.Host == "" {
		u.Host, u.Fragment = "unknown", cmp.Or(u.Fragment, httpx.WithoutSecrets(u.Host), m.target.Label("job"))
	}
	for n, base := 1, cmp.Or(u.Fragment, u.Host); ; n++ {
		taken := r.identities[u.String()]
		switch {
		case taken == nil:
			r.identities[u.String()] = &identity{name: u.String(), labels: place, current: m}
			return r.identities[u.String()]
		case slices.Equal(taken.labels, place) && slices.Equal(taken.current.wanted, m.wanted):
			return taken
		}
		apart := keepLabels(m.target.Labels, func(l page.Label) bool {
			return taken.current.target.Label(l.Name) != l.Value && !page.IsPersonal("", l.Name)
		})
		if n == 1 && len(apart) > 0 {
			u.Fragment = base + "/" + apart[0].Value
		} else {
			u.Fragment = fmt.Sprint(base, "/", n+1)
		}
	}
}

func keepLabels(labels []page.Label, keep func(page.Label) bool) (kept []page.Label) {
	for _, l := range labels {
		if keep(l) {
			kept = append(kept, l)
		}
	}
	return kept
}

// asScraped undoes what Prometheus did to a series: it added the target's
// labels, and renamed the page's own that clashed with them.
func asScraped(s, target page.Series) page.Series {
	labels := keepLabels(s.Labels, func(l page.Label) bool { return target.Label(l.Name) == "" })
	for i, l := range labels {
		if name, renamed := strings.CutPrefix(l.Name, "exported_"); renamed && target.Label(name) != "" {
			labels[i].Name = name
		}
	}
	slices.SortFunc(labels, func(a, b page.Label) int { return strings.Compare(a.Name, b.Name) })
	return page.Series{Name: s.Name, Labels: slices.Clip(labels)}
}
