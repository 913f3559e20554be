package recipes

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// What a story keeps at most, so that its memory does not grow with its length.
const (
	// Limit: the incidents in a report. The gravest are told, and the rest counted.
	storyIncidents = 50
	// Limit: the notes in a report. The rest are counted.
	storyNotes = 1000
	// Limit: the gaps in a report. The rest are counted.
	storyGaps     = 100
	storyGone     = 100 // pools, and targets, that are no longer there
	storyEpisodes = 40  // of one incident
)

// A Narrator builds a Story from snapshots in time order. The zero value is ready.
type Narrator struct {
	story   Story
	pools   map[string]*poolNarrator
	sources map[string]*sourceNarrator
}

type sourceNarrator struct {
	SourceStory
	seen time.Time
}

// Add takes in the next snapshot.
func (n *Narrator) Add(s *Snapshot) {
	if n.pools == nil {
		n.pools, n.sources = map[string]*poolNarrator{}, map[string]*sourceNarrator{}
		n.story.Span, n.story.Origin = Span{s.Time, s.Time}, s.Time.Add(-s.Elapsed)
	}
	step := s.Time.Sub(n.story.To)
	if step > longestStep(s.Interval) {
		n.story.Gaps = appendUpTo(n.story.Gaps, Span{n.story.To, s.Time}, storyGaps, &n.story.OmittedGaps)
		step = 0
	}
	n.story.To, n.story.Interval, n.story.Hints = s.Time, s.Interval, s.Hints
	n.story.SawGPU = n.story.SawGPU || len(s.GPUs) > 0
	for _, text := range s.Notes {
		n.story.Notes = appendUpTo(n.story.Notes, Note{s.Time, text}, storyNotes, &n.story.OmittedNotes)
	}
	for i := range s.Sources {
		n.addSource(&s.Sources[i], s.Time, step)
	}
	for i := range s.Pools {
		n.addPool(s, &s.Pools[i], step)
	}
	for _, target := range longestGone(n.sources, len(s.Sources), func(source *sourceNarrator) time.Time { return source.seen }) {
		delete(n.sources, target)
	}
	for _, name := range longestGone(n.pools, len(s.Pools), func(p *poolNarrator) time.Time { return p.last.Time }) {
		n.pools[name].finish(s.Time) // which keeps its incident, if it has one
		delete(n.pools, name)
	}
}

// longestGone names those of all that are beyond the live ones and the storyGone latest.
func longestGone[T any](all map[string]T, live int, seen func(T) time.Time) []string {
	excess := len(all) - live - storyGone
	if excess <= 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(seen(all[a]).Compare(seen(all[b])), cmp.Compare(a, b))
	})[:excess]
}

// longestStep separates a few late scrapes from a hole in the recording.
func longestStep(interval time.Duration) time.Duration { return max(5*interval, 15*time.Second) }

func appendUpTo[T any](list []T, item T, limit int, omitted *int) []T {
	if len(list) < limit {
		return append(list, item)
	}
	*omitted++
	return list
}

func (n *Narrator) addSource(source *metrics.Source, now time.Time, step time.Duration) {
	story := n.sources[source.Target]
	if story == nil {
		story = &sourceNarrator{SourceStory: SourceStory{Target: source.Target}}
		n.sources[source.Target] = story
	}
	story.Product, story.seen = cmp.Or(source.Product, story.Product), now
	if source.Problem.Kind != "" {
		story.Failing += step
		story.Problem = source.Problem
	}
}

func (n *Narrator) addPool(s *Snapshot, pool *metrics.Pool, step time.Duration) {
	p := n.pools[pool.Name]
	if p == nil {
		p = &poolNarrator{story: PoolStory{Name: pool.Name, Verdicts: map[string]time.Duration{}}, keep: n.keep, began: s.Time, opening: pool.Totals}
		n.pools[pool.Name] = p
	}
	p.add(s, pool, step)
}

// keep adds an incident and, past the limit, drops the least grave.
func (n *Narrator) keep(in IncidentStory) {
	all := append(n.story.Incidents, in) //nolint:gocritic // assigned back below
	if len(all) > storyIncidents {
		slices.SortFunc(all, func(a, b IncidentStory) int { return graver(&a, &b) })
		all = all[:storyIncidents]
		n.story.OmittedIncidents++
	}
	n.story.Incidents = all
}

// Story ends the narration.
func (n *Narrator) Story() *Story {
	story := &n.story
	for _, p := range n.pools {
		story.Pools = append(story.Pools, p.finish(story.To))
	}
	story.Inconclusive = len(story.Pools) == 0 || story.Length() < condition.ShortestWatch ||
		slices.ContainsFunc(story.Pools, func(p PoolStory) bool { return p.mostlyUnknown() || p.Doubt != "" })
	for _, source := range n.sources {
		story.Sources = append(story.Sources, source.SourceStory)
	}
	slices.SortFunc(story.Pools, func(a, b PoolStory) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(story.Sources, func(a, b SourceStory) int { return cmp.Compare(a.Target, b.Target) })
	slices.SortFunc(story.Incidents, func(a, b IncidentStory) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Pool, b.Pool)) })
	story.rerunGravest()
	return story
}
