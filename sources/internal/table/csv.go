package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"stormtop/internal/redact"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
)

var (
	timeHeading    = regexp.MustCompile(`^(time|timestamp|time_stamp|ts|date|datetime|date_time|epoch|unix|unix_time|unixtime|utc)(_(utc|s|ms|iso|unix|epoch|local))?$`)
	elapsedHeading = regexp.MustCompile(`^(t|elapsed|seconds)(_s|_sec|_seconds)?$`)
	notHeader      = regexp.MustCompile(`^\s*(\{|# [HT]|[\w:]+\{.*\} )`) // JSON, or a page
	targetHeading  = regexp.MustCompile(`^(pod|instance|host|replica|server|engine|url|target)$`)
	modelHeading   = regexp.MustCompile(`^(model|model_name)$`)
)

func newCSVReader(r io.Reader, comma rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, true, -1, comma != '\t'
	return reader
}

// findHeader looks past a title for a line that names a time or two known columns, among others.
func findHeader(head []byte) (offset int, comma rune, found bool) {
	const longestTitle = 20
	for _, line := range bytes.SplitAfterN(head, []byte("\n"), longestTitle+1)[:min(longestTitle, bytes.Count(head, []byte("\n")))] {
		for _, comma := range ",;\t|" {
			headings, _ := newCSVReader(bytes.NewReader(line), comma).Read()
			signs := 0
			for _, heading := range headings {
				if timeHeading.MatchString(plain(heading)) {
					signs += 2
				} else if elapsedHeading.MatchString(plain(heading)) || nameColumn(heading) != nil {
					signs++
				}
			}
			if headings = slices.DeleteFunc(headings, func(h string) bool { return strings.TrimSpace(h) == "" }); signs >= 2 && len(headings) >= 2 && !notHeader.Match(line) {
				return offset, comma, true
			}
		}
		offset += len(line)
	}
	return 0, 0, false
}

// A csvTable is the part that each cell of a row plays.
type csvTable struct {
	File
	comma           rune
	headings        []string
	times           []int // a date and a time of day may be apart
	elapsed         bool  // the time is seconds from the start
	names           []int // that tell engines apart
	models          []int
	unused          []int
	used            []int
	engines         map[[2]string]*csvEngine // by name and model
	all             []*column
	latest          time.Time
	clock           stamp.Column
	inUTC, zoneless bool // by the heading; by nothing
}

// A csvEngine is the rows that have one name and model.
type csvEngine struct {
	columns []*column // one for each that is used
	at      time.Time // of the latest row
	row     []string
}

func readCSV(content *bufio.Reader, f File) (columns []*column, unknown []string, err error) {
	head, _ := content.Peek(content.Size())
	offset, comma, _ := findHeader(head)
	titleLines := bytes.Count(head[:offset], []byte("\n"))
	_, _ = content.Discard(offset)
	reader := newCSVReader(content, comma)
	t := csvTable{File: f, comma: comma, engines: map[[2]string]*csvEngine{}, latest: f.Modified}
	if t.headings, err = reader.Read(); err != nil {
		return nil, nil, err
	}
	unknown, reader.ReuseRecord = t.assign(), true
	for len(t.used) > 0 {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if err := t.add(row); err != nil {
			line, _ := reader.FieldPos(0)
			if errors.Is(err, stamp.ErrAmbiguous) || errors.Is(err, errMixed) {
				return nil, nil, fmt.Errorf("line %d: %w", titleLines+line, err)
			}
			f.Warn(fmt.Sprintf("line %d: %v", titleLines+line, err))
		}
	}
	if t.elapsed {
		f.Warn("its times count from its start, so they are shown as if it began at the file's date")
	}
	if t.zoneless {
		f.Warn("its times have no zone, so this machine's is assumed; Grafana exports in the browser's, so set TZ to that")
	}
	return t.all, unknown, nil
}

func (t *csvTable) assign() (unknown []string) {
	elapsed := -1
	for i, heading := range t.headings {
		heading = strings.TrimSpace(heading)
		t.headings[i] = cmp.Or(t.Mapped[heading], heading)
		switch name := plain(t.headings[i]); {
		case name == "":
		case timeHeading.MatchString(name):
			if t.times = append(t.times, i); strings.HasSuffix(name, "utc") {
				t.latest, t.inUTC = t.latest.UTC(), true
			}
		case elapsedHeading.MatchString(name):
			elapsed = i
		case targetHeading.MatchString(name):
			t.names = append(t.names, i)
		case modelHeading.MatchString(name):
			t.models = append(t.models, i)
		case t.column(i) != nil:
			t.used = append(t.used, i)
		default:
			t.unused, unknown = append(t.unused, i), append(unknown, heading)
		}
	}
	if t.times == nil {
		t.times = []int{max(0, elapsed)}
	}
	return unknown
}

func (t *csvTable) column(i int) *column {
	return cmp.Or(nameColumn(t.headings[i]), byTitle(t.Name, t.headings[i]))
}

func (t *csvTable) add(row []string) error {
	row = append(row, make([]string, max(0, len(t.headings)-len(row)))...)
	cells := func(places []int, between string) string { return cellsOf(row, places, between) }
	if !slices.ContainsFunc(t.used, func(at int) bool { return strings.TrimSpace(row[at]) != "" }) {
		return nil
	}
	at, err := t.timeOf(cells(t.times, " "), cells(t.times[:1], ""))
	if err != nil {
		return err
	}
	key := [2]string{cells(t.names, "/"), cells(t.models, "/")}
	e := t.engines[key]
	if e == nil {
		e = t.enrol(key)
	}
	// Rows of one time that differ in a word are different engines'. If only numbers differ, the clock may be coarse.
	for _, i := range t.unused {
		if at.Equal(e.at) && row[i] != e.row[i] && cells(t.used, " ") != cellsOf(e.row, t.used, " ") && strings.ContainsFunc(row[i], unicode.IsLetter) {
			return fmt.Errorf("it has the time of an earlier row, and another %.40q: %w", t.headings[i], errMixed)
		}
	}
	e.at, e.row = at, append(e.row[:0], row...)
	for i, c := range e.columns {
		value, ok := t.number(strings.TrimSpace(row[t.used[i]]), c)
		if c.add(at, value); !ok {
			err = fmt.Errorf("column %d is not a plain number; in Grafana, export with Formatted data off", t.used[i]+1)
		}
	}
	return err
}

func cellsOf(row []string, places []int, between string) string {
	if len(places) == 1 {
		return strings.TrimSpace(row[places[0]])
	}
	texts := make([]string, len(places))
	for i, at := range places {
		texts[i] = strings.TrimSpace(row[at])
	}
	return strings.Join(texts, between)
}

func (t *csvTable) enrol(nameAndModel [2]string) *csvEngine {
	e := new(csvEngine)
	for _, i := range t.used {
		c := t.column(i)
		if model := nameAndModel[1]; model != "" && c.Label("model_name") == "" {
			c.Labels = append(c.Labels, page.Label{Name: "model_name", Value: model})
			slices.SortFunc(c.Labels, func(a, b page.Label) int { return strings.Compare(a.Name, b.Name) })
		}
		c.target = cmp.Or(c.target, redact.URL(nameAndModel[0]))
		e.columns = append(e.columns, c)
	}
	t.engines[nameAndModel], t.all = e, append(t.all, e.columns...)
	return e
}

func (t *csvTable) timeOf(all, first string) (time.Time, error) {
	if seconds, err := strconv.ParseFloat(strings.Replace(first, ",", ".", 1), 64); err == nil {
		if all = first; seconds >= 0 && seconds < 1e7 && (t.elapsed || len(t.all) == 0 && seconds < 1e4) { // more may be a spreadsheet's day
			t.elapsed = true
			return t.Modified.Add(page.DurationOf(seconds)), nil
		}
	}
	s, err := t.clock.Read(all, t.latest)
	switch {
	case errors.Is(err, stamp.ErrAmbiguous):
		return s.Time, err
	case err != nil || !stamp.Plausible(s.Time):
		return s.Time, errors.New("skipped, since it has no time such as 2026-12-25 14:05:30")
	}
	t.latest, t.zoneless = s.Time.In(t.latest.Location()), t.zoneless || !s.Zoned && !t.inUTC
	return s.Time, nil
}

var (
	grouped     = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	dotsGrouped = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	spacing     = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "")
)

// number is NaN for an empty cell. A semicolon between cells marks a locale with decimal commas.
func (t *csvTable) number(text string, c *column) (value float64, ok bool) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && (t.comma != ';' || !strings.Contains(text, ".")) {
		return value, true
	}
	if slices.Contains([]string{"", "-", "null", "undefined", "none", "na", "n/a"}, strings.ToLower(text)) {
		return math.NaN(), true
	}
	text, scale := spacing.Replace(text), 1.0
	if rest, found := strings.CutSuffix(text, "%"); found {
		text, c.inPercent = rest, true
	} else if rest, found := strings.CutSuffix(text, "K"); found && (c.isRate || !strings.HasSuffix(c.Name, "_total")) { // a rounded counter would seem to stall
		text, scale = rest, 1e3
	}
	whole := !c.isRate && !strings.HasSuffix(c.Name, kvUsage) && !strings.HasSuffix(c.Name, "_sum") && scale == 1
	switch {
	case grouped.MatchString(text) && (t.comma != ';' || strings.Contains(text, ".") || strings.Count(text, ",") > 1):
		text = strings.ReplaceAll(text, ",", "")
	case dotsGrouped.MatchString(text) && (t.comma == ';' && whole || strings.Contains(text, ",") || strings.Count(text, ".") > 1):
		text = strings.ReplaceAll(text, ".", "")
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return math.NaN(), false
	}
	return value * scale, true
}
