package callerlog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stormtop/sources/page"
)

// A Renamer calls callers caller-1, caller-2 and so on. A name may be in a note or a
// label before it is a caller's, so it must Learn from every fetch first. The zero value is ready.
type Renamer struct {
	numbered map[string]string
	layouts  map[string][2]*page.Layout // each target's latest, and what it became

	spellings map[string]string // in lower case, to the numbered names
	words     *regexp.Regexp    // any of those, or else any word
}

// Learn numbers a fetch's callers.
func (r *Renamer) Learn(f page.Fetch) {
	if r.numbered == nil {
		r.numbered, r.layouts = map[string]string{}, map[string][2]*page.Layout{}
	}
	if f.Layout != nil && r.layouts[f.Target][1] != f.Layout {
		r.layouts[f.Target] = [2]*page.Layout{nil, f.Layout}
		for _, s := range f.Layout.Series {
			s.RenameCaller(r.number)
		}
	}
}

func (r *Renamer) number(name string) string {
	if r.numbered[name] == "" {
		r.numbered[name] = fmt.Sprint("caller-", len(r.numbered)+1)
	}
	return r.numbered[name]
}

// Rename replaces the names in series, in labels that hold just a name, in notes and routes, and in a log's file name.
func (r *Renamer) Rename(f page.Fetch) page.Fetch {
	if f.Layout != nil {
		if r.layouts[f.Target][0] != f.Layout {
			r.layouts[f.Target] = [2]*page.Layout{f.Layout, r.renameLayout(f.Layout)}
		}
		f.Layout = r.layouts[f.Target][1]
	}
	if file, isLog := strings.CutPrefix(f.Target, logPrefix); isLog {
		f.Target = logPrefix + r.renameWords(file)
	}
	f.Note, f.Problem.Detail = r.renameWords(f.Note), r.renameWords(f.Problem.Detail)
	if routes := f.Hints.Routes; routes != nil {
		f.Hints.Routes = map[string]string{}
		for route, model := range routes {
			f.Hints.Routes[r.renameWhole(route)] = r.renameWhole(model)
		}
	}
	return f
}

// renameLayout leaves a name that is only part of a label, as chat is of /v1/chat/completions.
func (r *Renamer) renameLayout(layout *page.Layout) *page.Layout {
	series := make([]page.Series, len(layout.Series))
	for i, was := range layout.Series {
		s := was.RenameCaller(r.number)
		s.Labels = slices.Clone(s.Labels)
		for j, l := range s.Labels {
			if l.Value == was.Label(l.Name) && l.Name != "caller" {
				s.Labels[j].Value = r.renameWhole(l.Value)
			}
		}
		series[i] = s
	}
	return page.NewLayout(series)
}

func (r *Renamer) renameWhole(text string) string { return cmp.Or(r.numbered[text], text) }

// renameWords also finds a name as people type it: in another case, or without its version.
func (r *Renamer) renameWords(text string) string {
	if r.spellings == nil {
		r.spellings = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(r.numbered)) {
			for _, spelling := range []string{name, version.ReplaceAllString(name, "")} {
				r.spellings[strings.ToLower(spelling)] = r.numbered[name]
			}
		}
		patterns := []string{`[\pL\d]`}
		for spelling := range r.spellings {
			patterns = append(patterns, regexp.QuoteMeta(spelling))
		}
		r.words = regexp.MustCompile(`(?i)(` + strings.Join(patterns, "|") + `)[\pL\d]*`)
		r.words.Longest()
	}
	return r.words.ReplaceAllStringFunc(text, func(word string) string { return cmp.Or(r.spellings[strings.ToLower(word)], word) })
}

var version = regexp.MustCompile(`[/ ](v?\d|\[).*`)
