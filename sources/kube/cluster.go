// Package kube finds the engines and proxies among a namespace's pods, and
// scrapes them as they come and go.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

// shortestCycle keeps a server that fails or ends each watch at once from being asked in a tight loop.
const shortestCycle = 2 * time.Second

// A Cluster is the pods of one namespace that match a selector.
type Cluster struct {
	api      *api
	selector string
	version  string // of the pods; empty if they must be listed

	mu       sync.Mutex
	pods     map[string][]*member // by name
	followed map[string]bool      // the targets that have a follower
	problem  metrics.Problem      // of the API server
	mendedAt time.Time            // when it last ceased to have one
}

// Open connects as kubectl would, and fails unless it finds a pod that may be an engine.
func Open(ctx context.Context, kubeContext, namespace, selector string) (*Cluster, error) {
	a, err := connect(kubeContext, namespace)
	if err != nil {
		return nil, fmt.Errorf("kubernetes: %s", withoutSecrets(err))
	}
	return open(ctx, a, selector)
}

func open(ctx context.Context, a *api, selector string) (*Cluster, error) {
	c := &Cluster{api: a, selector: selector, followed: map[string]bool{}}
	if err := c.list(ctx); err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("kubernetes at %s: %w", a.server.Host, err))
	}
	if c.count(func(m *member) bool { return m.kind != proxy && !m.failed }) == 0 {
		return nil, fmt.Errorf("%s; pick others with -n or -l, or annotate a pod with prometheus.io/port", c.noEngine())
	}
	return c, nil
}

func (c *Cluster) noEngine() string {
	if c.selector != "" {
		return fmt.Sprintf("no running pod with %q in the namespace %s looks like an engine", c.selector, c.api.namespace)
	}
	return fmt.Sprintf("no running pod in the namespace %s looks like an engine", c.api.namespace)
}

func (c *Cluster) count(which func(*member) bool) (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, members := range c.pods {
		if slices.ContainsFunc(members, which) {
			n++
		}
	}
	return n
}

// Interval spares the API server, which may have to relay every page.
func (c *Cluster) Interval() time.Duration {
	const fewPods = 20
	if c.count(func(m *member) bool { return m.kind != stranger }) > fewPods {
		return 5 * time.Second
	}
	return time.Second
}

// Watch scrapes the pods as they come and go, until ctx ends. Each has a
// goroutine of its own, as the API server does, so that none waits for another.
func (c *Cluster) Watch(ctx context.Context, interval time.Duration, now func() time.Time, emit func(page.Fetch)) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { c.track(ctx, func(text string) { emit(page.Fetch{Time: now(), Note: text}) }) })
	scrape.Poll(ctx, func(context.Context) page.Fetch {
		// Begun from here, new pods are scraped in step with the others.
		for _, m := range c.newcomers() {
			group.Go(func() { (&follower{cluster: c, member: m, now: now}).run(ctx, interval, emit) })
		}
		return c.report()
	}, interval, now, emit)
}

// report is the API server as a target. It asks the server nothing.
func (c *Cluster) report() page.Fetch {
	f := page.Fetch{Target: httpx.PublicURL(&url.URL{Scheme: c.api.server.Scheme, Host: c.api.server.Host}, "API server")}
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.Problem = c.problem; f.Problem.Kind == "" {
		f.Layout, f.Values = dialect.ClusterLayout, []float64{1}
	}
	return f
}

// track keeps the pods up to date. While the server fails they stay as they were last seen.
func (c *Cluster) track(ctx context.Context, note func(string)) {
	cycle, mayWatch := shortestCycle, true
	for ctx.Err() == nil {
		next := time.After(cycle)
		var err error
		if c.version == "" || !mayWatch {
			err = c.list(ctx)
		} else if c.version, err = c.api.watch(ctx, c.selector, c.version, c.update); err != nil {
			// A list shows at once that the server is back, where a quiet watch would not.
			c.version = ""
		}
		if errors.Is(err, c.api.refusal(http.StatusForbidden, "", "watch pods")) {
			note(fmt.Sprintf("Pods are listed every %s, since %v.", watchSpan, err))
			cycle, mayWatch = watchSpan, false
			continue
		}
		c.settle(err)
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

func (c *Cluster) settle(err error) {
	failure, _ := errors.AsType[httpx.Failure](err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.problem.Kind != "" {
		c.mendedAt = time.Now()
	}
	c.problem = metrics.Problem(failure)
}

// faultSince says what has been wrong with the API server since a time, if anything.
func (c *Cluster) faultSince(t time.Time) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.problem.Kind == "" && c.mendedAt.After(t) {
		return "it has only just come back"
	}
	return c.problem.Detail
}

func (c *Cluster) list(ctx context.Context) error {
	pods, version, err := c.api.list(ctx, c.selector)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version, c.pods = version, map[string][]*member{}
	for i := range pods {
		c.pods[pods[i].Metadata.Name] = pods[i].members(c.api.namespace)
	}
	return nil
}

func (c *Cluster) update(p pod, deleted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.pods, p.Metadata.Name); !deleted {
		c.pods[p.Metadata.Name] = p.members(c.api.namespace)
	}
}

// newcomers returns the members that have no follower, and expects each to get one.
func (c *Cluster) newcomers() (found []*member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, members := range c.pods {
		for _, m := range members {
			if !c.followed[m.target] {
				c.followed[m.target], found = true, append(found, m)
			}
		}
	}
	return found
}

// latest is the member as it is now, or nil if it has gone.
func (c *Cluster) latest(was *member) *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.pods[was.pod] {
		if m.target == was.target && m.uid == was.uid {
			return m
		}
	}
	return nil
}

func (c *Cluster) unfollow(m *member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.followed, m.target)
}
