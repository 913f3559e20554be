package report

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"stormtop/metrics"
	"stormtop/recipes"
)

// storyNamed has the name wherever text from a page or a user can appear.
func storyNamed(name string, signals metrics.Signals) *recipes.Story {
	from := time.Date(2026, 1, 2, 23, 59, 0, 0, time.UTC)
	span := recipes.Span{From: from, To: from.Add(2 * time.Minute)}
	var points []recipes.Point
	for at := span.From; at.Before(span.To); at = at.Add(time.Second) {
		points = append(points, recipes.Point{Span: recipes.Span{From: at, To: at.Add(time.Second)}, Signals: signals})
	}
	episode := recipes.Episode{Finding: recipes.Finding{ID: "overload", Pool: name, Severity: recipes.Warning, Since: from}, Until: span.To, Title: "Overload"}
	incident := recipes.IncidentStory{
		Incident: recipes.Incident{ID: name, Start: span.From, End: span.To, Pool: name, Culprit: name, Remedies: []string{name}, Main: episode.Finding},
		Episodes: []recipes.Episode{episode}, Chart: points, FirstSign: name, Blind: []string{name},
		Sustained: points[0], Final: recipes.Moment{Signals: signals},
		Explanation: recipes.Explanation{Title: "Overload", Summary: name, Evidence: []string{name}, Remedies: []string{name}},
	}
	pool := recipes.PoolStory{Name: name, Product: name, Mean: signals, Chart: points}
	return &recipes.Story{
		Span: span, Origin: from, Incidents: []recipes.IncidentStory{incident, incident}, Pools: []recipes.PoolStory{pool, pool},
		Sources: []recipes.SourceStory{{Target: name, Problem: metrics.Problem{Kind: metrics.Rejected, Detail: name}}},
		Notes:   []recipes.Note{{Time: from, Text: name}, {Time: from.Add(time.Hour), Text: name}},
	}
}

var writers = map[string]func(io.Writer, *recipes.Story) error{"text": Text, "md": Markdown, "html": HTML, "json": JSON}

func written(t *testing.T, format string, story *recipes.Story) string {
	t.Helper()
	var out strings.Builder
	if err := writers[format](&out, story); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOutsideTextStaysText(t *testing.T) {
	story := storyNamed("<i>\"|![a](b)\x1b[2J\u009b\u202e\xff\n# x", metrics.Signals{})
	for format, want := range map[string]string{
		"text": `<i>"|![a](b)?[2J??? # x`,
		"md":   `\<i\>"\|!\[a\](b)?\[2J??? \# x`,
		"html": `&lt;i&gt;&#34;|![a](b)?[2J??? # x`,
		"json": `\u003ci\u003e\"|![a](b)?[2J??? # x`,
	} {
		out := written(t, format, story)
		if !strings.Contains(out, want) {
			t.Errorf("%s lacks %s:\n%s", format, want, out)
		}
		if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || format != "text" && strings.Contains(out, "<i>") {
			t.Errorf("%s lets markup or a control character through:\n%q", format, out)
		}
	}
}

func TestMarkdownEscapesOnlyWhatCouldBeMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"retry_budget ~5/s (~6) --flag": "retry_budget ~5/s (~6) --flag",
		"_a_ *b* ~~c~~ ~1~ `d` $e$ &f;": "\\_a\\_ \\*b\\* \\~\\~c\\~\\~ ~1\\~ \\`d\\` \\$e\\$ \\&f;",
		"http://a.test www.a.test":      `http\://a.test www\.a.test`,
		"    1. a":                      `1\. a`,
		"---":                           `\---`,
	} {
		if got := markdown(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestUnknownSignalsAreNeverWrittenAsNumbers(t *testing.T) {
	story := storyNamed("chat", metrics.NoSignals())
	for format := range writers {
		if out := written(t, format, story); regexp.MustCompile(`NaN|Inf\b|%!|ZgotmplZ`).MatchString(out) || format == "json" && !json.Valid([]byte(out)) {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestHTMLIsOneOfflineFileWithGapsLeftOpen(t *testing.T) {
	story := storyNamed("chat", metrics.Signals{})
	story.Incidents[0].Chart[60].Signals[metrics.CallRate] = metrics.Unknown()
	out := written(t, "html", story)
	if outside := regexp.MustCompile(`<script|<link|src=|href=|url\(|@import`).FindString(out); outside != "" {
		t.Errorf("the page has %s", outside)
	}
	if path := regexp.MustCompile(`class="calls_per_s" d="([^"]*)"`).FindStringSubmatch(out)[1]; strings.Count(path, "M") != 2 {
		t.Errorf("the line should break once: %s", path)
	}
}

func TestTimelineEncodesAnyName(t *testing.T) {
	s := &recipes.Snapshot{Node: metrics.Node{Pools: []metrics.Pool{{Name: "模\"\\\x1b\u2028\xff", Signals: metrics.NoSignals()}}}}
	var line struct{ Pools []struct{ Name string } }
	if err := json.Unmarshal(AppendLine(nil, s), &line); err != nil || line.Pools[0].Name != `模"\???` {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestHTMLChartsTheAdmissionGapInTokens(t *testing.T) {
	signals := metrics.NoSignals()
	signals[metrics.AdmittedTokenRate], signals[metrics.PromptTokenRate] = 40_000, 10_000
	out := written(t, "html", storyNamed("chat", signals))
	height := func(signal metrics.Signal) (y float64) {
		_, path, _ := strings.Cut(out, `class="`+signal.Info().Key+`" d="M`)
		if _, err := fmt.Sscanf(path, "%f %fh", new(float64), &y); err != nil {
			t.Fatalf("%s is not charted: %v", signal.Info().Key, err)
		}
		return y
	}
	if apart := height(metrics.PromptTokenRate) - height(metrics.AdmittedTokenRate); apart != 75 {
		t.Errorf("the lines are %v apart, want three quarters of one panel", apart)
	}
}
