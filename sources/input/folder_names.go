package input

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"stormtop/sources/internal/transcript"
	"stormtop/sources/stamp"
)

var (
	digits        = regexp.MustCompile(`\d+`)
	datedFolder   = regexp.MustCompile(`^(20\d\d[-_.]?\d\d[-_.]?\d\d|1\d{9})`)
	textExtension = regexp.MustCompile(`(?i)(\.(txt|prom|metrics|log|out|csv|html?))?(\.gz|\.zst)?$`)
)

// assignRosters works out from their names which files are of one target, and
// drops those that turn out not to be pages.
func assignRosters(members []*member) ([]*member, error) {
	text := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.turns == 0 })
	// A page's number comes first in 007-gpu1 and last in gpu1-007. The right
	// choice leaves fewer targets.
	sets := groupByStem(text, false)
	if other := groupByStem(text, true); len(other) < len(sets) {
		sets = other
	}
	// Pages with names all their own, such as before.txt and after.txt, are of one target.
	for _, stem := range slices.Sorted(maps.Keys(sets)) {
		if m := sets[stem][0]; len(sets[stem]) == 1 && m.turns == 1 && m.pages > 0 {
			delete(sets, stem)
			sets[folderOf(m)] = append(sets[folderOf(m)], m)
		}
	}
	for stem, set := range sets {
		if !slices.ContainsFunc(set, func(m *member) bool { return m.pages > 0 }) {
			continue
		}
		if err := checkDates(set); err != nil {
			return nil, err
		}
		shared := &transcript.Roster{Prefix: stem}
		for _, m := range set {
			m.roster = shared
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool {
		if m.turns > 0 && m.roster == nil {
			m.warn("skipped: it is no metrics page, and no log or table that stormtop reads")
			return true
		}
		return false
	}), nil
}

func groupByStem(members []*member, numberFirst bool) map[string][]*member {
	sets := map[string][]*member{}
	for _, m := range members {
		stem := stemOf(m, numberFirst)
		sets[stem] = append(sets[stem], m)
	}
	return sets
}

// stemOf is a file's name without its time or, failing that, a page's without its number.
func stemOf(m *member, numberFirst bool) string {
	name := textExtension.ReplaceAllString(path.Base(m.name), "")
	before, after := name, ""
	if s, err := stamp.Find(name, m.modified); err == nil {
		before, after = name[:s.Start], name[s.End:]
	} else if numbers := digits.FindAllStringIndex(name, -1); numbers != nil && m.turns == 1 {
		number := numbers[len(numbers)-1]
		if numberFirst {
			number = numbers[0]
		}
		before, after = name[:number[0]], name[number[1]:]
	}
	const separators = "-_. "
	return path.Join(folderOf(m), strings.Trim(strings.Trim(before, separators)+"-"+strings.Trim(after, separators), separators))
}

// folderOf is the file's subfolder, less any that only names a day or a time.
func folderOf(m *member) string {
	parts := strings.Split(path.Dir(m.name), "/")
	return path.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "." || datedFolder.MatchString(part) })...)
}
