package transcript

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A Roster works out which target each saved page came from, since pages do not say.
type Roster struct {
	Prefix  string // of the targets' names; tells a folder's sets of files apart
	targets []*savedTarget
	apart   bool // each page has a date of its own, so a turn does not hold them all
	wasBare bool // the last turn had no page
}

type savedTarget struct {
	name, owner, address, birth string
	parser                      page.Parser
}

// maxSavedTargets is far more than anyone lists in a shell loop.
// Limit: the targets among saved pages. The input is refused.
const maxSavedTargets = 1000

// Add emits a fetch for each of a turn's pages, and a failed one for each target that has none.
func (r *Roster) Add(t *Turn, emit func(page.Fetch) error) error {
	pages := t.pages.all()
	if len(r.targets) > maxSavedTargets {
		return fmt.Errorf("there are pages of more than %d targets", maxSavedTargets)
	}
	from := r.match(pages)
	for i, saved := range pages {
		f := page.Fetch{Target: from[i].name, Time: t.Time}
		if saved.cut {
			f.Problem = page.CutShort
		} else {
			from[i].parser.Fill(&f, http.StatusOK, saved.body)
		}
		if err := emit(f); err != nil {
			return err
		}
	}
	// One date with no page may be just a second date, printed after the curl.
	unexplained := t.Failure.Kind == "" && (t.Last || len(pages) == 0 && !r.wasBare)
	if r.wasBare = len(pages) == 0; r.apart || unexplained {
		return nil
	}
	for _, target := range r.targets {
		if slices.Contains(from, target) {
			continue
		}
		problem := cmp.Or(t.Failure, metrics.Problem{Kind: metrics.Unreachable, Detail: "no page was saved"})
		if err := emit(page.Fetch{Target: target.name, Time: t.Time, Problem: problem}); err != nil {
			return err
		}
	}
	return nil
}

// match goes by the process's start time before it goes by order, so that one
// replica's silence does not pass its name to the next.
func (r *Roster) match(pages []savedPage) []*savedTarget {
	from := make([]*savedTarget, len(pages))
	for _, byBirth := range []bool{true, false} {
		for i, saved := range pages {
			at := slices.IndexFunc(r.targets, func(t *savedTarget) bool {
				return from[i] == nil && t.address == saved.address && (t.owner == saved.owner || saved.owner == "" || saved.address != "") &&
					(!byBirth || t.birth == saved.birth && saved.birth != "") && !slices.Contains(from, t)
			})
			if at >= 0 {
				from[i] = r.targets[at]
			}
		}
	}
	allNew := !slices.ContainsFunc(from, func(t *savedTarget) bool { return t != nil })
	r.apart = r.apart || allNew && len(pages) > 0 && len(r.targets) > 0
	for i, saved := range pages {
		if from[i] == nil {
			from[i] = r.enrol(saved)
		}
		from[i].birth = cmp.Or(saved.birth, from[i].birth)
	}
	return from
}

func (r *Roster) enrol(saved savedPage) *savedTarget {
	base := cmp.Or(saved.address, saved.owner, "page")
	switch {
	case r.Prefix == "" || saved.address != "":
	case len(r.targets) == 0:
		base = r.Prefix
	default:
		base = r.Prefix + "-" + base
	}
	target := &savedTarget{name: base, owner: saved.owner, address: saved.address}
	for n := 2; slices.ContainsFunc(r.targets, func(t *savedTarget) bool { return t.name == target.name }); n++ {
		target.name = fmt.Sprintf("%s-%d", base, n)
	}
	r.targets = append(r.targets, target)
	return target
}
