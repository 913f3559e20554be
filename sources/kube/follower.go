package kube

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

const (
	// A pod that has shown nothing of use is asked again after half of its wait so far, up to this.
	// Limit: the time between looks at a pod with no known page. It is looked at again.
	longestRest = 2 * time.Minute
	// The largest models load in this time. A pod that takes longer is a fault.
	// Limit: a pod's start. It is a fault.
	longestStart = 20 * time.Minute
	// An engine whose pod has failed is down for this long, which lets an alert fire.
	mourning = 5 * time.Minute
)

// A follower scrapes one member for as long as that exists.
type follower struct {
	cluster *Cluster
	member  *member
	now     func() time.Time

	targets []*scrape.Target // one for each place, or only the one that had a known page
	found   bool
	shown   bool // as a target
	noted   bool // as starting

	ignoredSince, restUntil, failedAt time.Time
}

func (f *follower) run(ctx context.Context, interval time.Duration, emit func(page.Fetch)) {
	defer f.cluster.unfollow(f.member)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	scrape.Poll(ctx, f.fetch, interval, f.now, func(fetch page.Fetch) {
		if fetch.Problem.Kind == metrics.Gone && f.found {
			emit(page.Fetch{Time: fetch.Time, Note: "The pod " + f.member.name + " has gone."})
		}
		if fetch.Target != "" || fetch.Note != "" {
			emit(fetch)
		}
		if f.cluster.latest(f.member) == nil && !f.shown {
			stop()
		}
	})
}

// fetch is empty if there is nothing to report.
func (f *follower) fetch(ctx context.Context) page.Fetch {
	m, now := f.cluster.latest(f.member), f.now()
	switch {
	case m == nil:
		return f.withdraw()
	case m.failed:
		// Such a pod stays listed long after it has been replaced.
		if f.failedAt = cmp.Or(f.failedAt, now); !f.shown || m.leaving || now.Sub(f.failedAt) > mourning {
			return f.withdraw()
		}
		return page.Fetch{Target: m.target, Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "the pod has failed" + aside(m.trouble)}}
	}
	if f.adopt(m); now.Before(f.restUntil) {
		return page.Fetch{}
	}

	fetch, stated := f.read(ctx)
	// Its deletion may be the very reason for a failure, and have been heard of meanwhile.
	switch latest := f.cluster.latest(m); {
	case fetch.Problem.Kind == "":
		f.shown = true
		return fetch
	case latest == nil || latest.leaving:
		return f.withdraw()
	case f.found:
	case !f.shown && fetch.Problem.Kind == metrics.Unreachable && now.Sub(m.starting) < longestStart:
		return f.noteStart()
	case !f.matters(fetch.Problem, stated):
		f.ignoredSince = cmp.Or(f.ignoredSince, now)
		f.restUntil = now.Add(min(now.Sub(f.ignoredSince)/2, longestRest))
		return f.withdraw()
	}
	f.shown = true
	fetch.Problem.Detail += aside(m.trouble)
	return fetch
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// adopt takes in what has changed about the member.
func (f *follower) adopt(m *member) {
	if f.targets == nil || m.ip != f.member.ip || !slices.Equal(m.places, f.member.places) {
		f.targets, f.found, f.restUntil = nil, false, time.Time{}
		for _, at := range m.places {
			f.targets = append(f.targets, f.cluster.api.reach(m, at))
		}
	}
	if m.trouble != f.member.trouble {
		f.restUntil = time.Time{}
	}
	f.member = m
}

// withdraw says once that a target is no more, so that it is not taken to be down.
func (f *follower) withdraw() page.Fetch {
	if !f.shown {
		return page.Fetch{}
	}
	f.shown = false
	return page.Fetch{Target: f.member.target, Problem: metrics.Problem{Kind: metrics.Gone, Detail: "no longer watched"}}
}

func (f *follower) noteStart() page.Fetch {
	if f.noted || f.member.kind != engine {
		return page.Fetch{}
	}
	f.noted = true
	return page.Fetch{Note: "The pod " + f.member.name + " is starting, and has no page yet."}
}

// read tries each place until one has a known page. Failing that, it returns the
// likeliest one's problem, and whether the pod itself had stated that place.
func (f *follower) read(ctx context.Context) (first page.Fetch, stated bool) {
	for i, target := range f.targets {
		began := time.Now()
		fetch := target.Fetch(ctx)
		if fetch.Problem.Kind == metrics.TimedOut && f.cluster.api.direct == nil {
			if fault := f.cluster.faultSince(began); fault != "" {
				fetch.Problem = metrics.Problem(behindServer(fault))
			}
		}
		if what, _, advised := strings.Cut(fetch.Problem.Detail, "; set "+httpx.TokenVariable); advised {
			fetch.Problem.Detail = what + ", and --kube sends none to a pod"
		}
		if f.found {
			return fetch, true
		}
		reading := dialect.Read(fetch)
		if f.member.relays && reading.Servers != nil {
			reading.Problem = metrics.Problem{Kind: metrics.Unreadable, Detail: "it passes on an engine's page, and shows none of its own"}
		}
		if reading.Problem.Kind == "" {
			f.targets, f.found = f.targets[i:i+1], true
			return fetch, true
		}
		if i == 0 || fetch.Problem.Kind == metrics.TimedOut {
			first, stated = page.Fetch{Target: fetch.Target, Took: fetch.Took, Problem: reading.Problem}, f.member.places[i].stated
		}
		if fetch.Problem.Kind == metrics.TimedOut && !f.shown && f.matters(first.Problem, stated) {
			break // to say so now. The other places get their turn next time
		}
	}
	return first, stated
}

// matters reports whether a member that has never had a known page is a hole in the
// view. Most pods of a namespace have none, and must not keep the verdict unknown.
func (f *follower) matters(problem metrics.Problem, stated bool) bool {
	m, silent := f.member, problem.Kind == metrics.TimedOut
	switch {
	case strings.Contains(problem.Detail, proxyRight):
		return true // nothing is known of the pod
	case m.kind == engine:
		return stated || silent || m.trouble != ""
	case m.kind != stranger || f.cluster.selector != "":
		return stated && (silent || problem.Kind == metrics.Unreachable)
	}
	return false
}
