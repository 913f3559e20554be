package table

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stormtop/internal/redact"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// A meaning is a series of vLLM's and the names that people give it. The first is the one that messages offer.
type meaning struct {
	series string
	isRate bool // the column is a counter's rate
	names  string
}

// The names are as [plain] writes them: series without their prefix, and the legends of the stock dashboards.
var meanings = []meaning{
	{"num_requests_running", false, "running num_running running_requests requests_running running_reqs num_running_reqs num_running_requests number_running_requests"},
	{"num_requests_waiting", false, "waiting num_waiting waiting_requests requests_waiting waiting_reqs num_waiting_requests pending queued queue queue_depth queue_length num_queue_reqs queued_requests number_queued_requests"},
	{swapped, false, "swapped num_swapped"},
	{kvUsage, false, "kv_usage kv kv_cache kv_cache_usage gpu_cache_usage gpu_cache_usage_perc gpu_kv_cache_usage cache_usage token_usage"},
	{"prompt_tokens_total", false, "prompt_tokens_total prompt_tokens"},
	{"generation_tokens_total", false, "generation_tokens_total generation_tokens gen_tokens gen_tokens_total output_tokens_total"},
	{"prompt_tokens_total", true, "prompt_tokens_per_s prompt_tokens_sec prompt_tokens_s prompt_throughput avg_prompt_throughput_toks_per_s"},
	{"generation_tokens_total", true, "output_tokens_per_s generation_tokens_per_s generation_tokens_sec generation_tokens_s generation_throughput token_generation_throughput_tokens_s gen_throughput avg_generation_throughput_toks_per_s"},
	{"request_success_total", false, "finished_total"},
	{"num_preemptions_total", false, "preemptions_total preemptions num_preemptions"},
}

const waiting, swapped, kvUsage = "vllm:num_requests_waiting", "num_requests_swapped", "kv_cache_usage_perc"

// keys say which row is which.
var keys = []string{"time", "engine", "model"}

// Meanings lists what a column can be said to hold, besides a series.
func Meanings() string {
	names := slices.Clone(keys)
	for _, m := range meanings {
		names = append(names, strings.Fields(m.names)[0])
	}
	return strings.Join(names, ", ")
}

// CheckColumns refuses a column that is mapped to nothing known.
func CheckColumns(mapped map[string]string) error {
	for _, name := range mapped {
		if !slices.Contains(keys, name) && nameColumn(name) == nil {
			return fmt.Errorf("a column cannot hold %q; choose from %s, or name a series", name, Meanings())
		}
	}
	return nil
}

var (
	notWord   = regexp.MustCompile(`[^a-z0-9]+`)
	labelPair = regexp.MustCompile(`(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"`)
	// Grafana names a column by its query if it has no legend, and numbers those that share one.
	query   = regexp.MustCompile(`^(?:(?:sum|max)\s*(?:by\s*\([^)]*\)\s*)?\()?(i?rate\()?([\w:]+)(?:\[\w+\])?\)*$`)
	ordinal = regexp.MustCompile(` \d{1,3}$`)
	percent = regexp.MustCompile(`(?i)[ _(]*(%|pct|percent)\)?$`)
)

func plain(name string) string {
	return strings.Trim(notWord.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// nameColumn returns an empty column for a heading, or nil if that is not understood.
func nameColumn(heading string) *column {
	labels := map[string]string{}
	if open, end := strings.Index(heading, "{"), strings.LastIndex(heading, "}"); 0 <= open && open < end {
		for _, pair := range labelPair.FindAllStringSubmatch(heading[open:end], -1) {
			labels[pair[1]], _ = strconv.Unquote(`"` + pair[2] + `"`)
		}
		heading = heading[:open] + heading[end+1:]
	}
	if lower := strings.ToLower(heading); dialect.Owner([]byte(lower)) != "" && dialect.Owner([]byte(heading)) == "" {
		heading = lower
	}
	if name, part, found := strings.Cut(heading, "|"); found && dialect.Owner([]byte(name)) != "" {
		heading, labels["part"] = name, part
	}
	return newColumn(cmp.Or(strings.TrimSpace(heading), labels["__name__"]), labels)
}

// exportName is what Grafana calls a panel's export.
var exportName = regexp.MustCompile(`([^/]+)-data-(?:as-\w+-)?\d{4}[^/]*$`)

// byTitle is for a panel whose legends name only the engines, so that its title must say what they hold.
func byTitle(file, heading string) *column {
	m := exportName.FindStringSubmatch(file)
	if m == nil || strings.Contains(heading, " ") || !strings.ContainsAny(heading, ":.-") {
		return nil
	}
	return newColumn(m[1], map[string]string{"instance": heading})
}

func newColumn(name string, labels map[string]string) *column {
	c := &column{inPercent: percent.MatchString(name)}
	name = percent.ReplaceAllString(ordinal.ReplaceAllString(name, ""), "")
	if m := query.FindStringSubmatch(name); m != nil {
		name, c.isRate = m[2], m[1] != ""
	}
	bare := plain(strings.TrimPrefix(strings.TrimPrefix(name, "vllm:"), "vllm_"))
	at := slices.IndexFunc(meanings, func(m meaning) bool { return bare == m.series || slices.Contains(strings.Fields(m.names), bare) })
	switch {
	case at >= 0:
		name, c.isRate = "vllm:"+meanings[at].series, c.isRate || meanings[at].isRate
	case strings.ContainsAny(name, " (") || dialect.Owner([]byte(name)) == "" && !strings.HasPrefix(name, "http_request") && name != "process_start_time_seconds":
		return nil
	}
	// With no other series of V0's, its gauge would say that nothing has finished.
	if name == "vllm:"+swapped {
		name, labels["state"] = waiting, "swapped"
	}
	if owner := dialect.Owner([]byte(name)); slices.Contains([]string{"envoy", "haproxy", "nginx", "litellm", "bifrost", "smg", "epp", "dcgm"}, owner) {
		c.gateway = owner
	}
	c.Name, c.target = name, redact.URL(cmp.Or(labels["pod"], labels["instance"]))
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if label != "__name__" {
			c.Labels = append(c.Labels, page.Label{Name: label, Value: labels[label]})
		}
	}
	return c
}
