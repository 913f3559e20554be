package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Merge maps a page's samples to the series that are kept.
type Merge struct {
	into []int32 // for each sample; -1 for a duplicate
	size int
}

// Apply returns a value for each series that is kept.
func (m Merge) Apply(samples []float64) []float64 {
	if m.size == len(samples) {
		return samples
	}
	values := make([]float64, m.size)
	for i, at := range m.into {
		if at >= 0 {
			values[at] += samples[i]
		}
	}
	return values
}

// A Merger drops repeated series, and sums those that differed only in personal labels.
type Merger struct {
	Merge  Merge
	Series []Series
	seen   map[uint64]bool
	kept   map[uint64]int32
}

// NewMerger has room for that many samples.
func NewMerger(samples int) *Merger {
	return &Merger{seen: make(map[uint64]bool, samples), kept: make(map[uint64]int32, samples)}
}

// Add takes the hash of a sample's whole series, and what is kept of it.
func (m *Merger) Add(whole uint64, s Series) {
	if m.seen[whole] {
		m.Merge.into = append(m.Merge.into, -1)
		return
	}
	m.seen[whole] = true
	id := s.Hash()
	at, ok := m.kept[id]
	if !ok {
		at = int32(len(m.Series))
		m.kept[id], m.Series = at, append(m.Series, s)
	}
	m.Merge.into, m.Merge.size = append(m.Merge.into, at), len(m.Series)
}

// Gateways let operators add labels of any name, so only these are kept there.
var gatewayLabels = []string{
	"le", "model", "requested_model", "model_group", "litellm_model_name", "model_id", "api_provider", "provider", "route", "method",
	"status", "status_code", "exception_status", "exception_class", "error_type", "is_success", "fallback_index", "number_of_retries",
}

var personalWords = []string{"user", "email", "key", "team", "org", "customer", "tenant", "business", "fairness", "ip", "secret", "password", "username", "apikey", "authorization"}

// wordBreak finds the words in names such as userId and user.email.
var wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[.-]`)

// WithoutPersonalLabels drops the labels that identify people or keys. It runs
// before a Fetch exists, so they can reach no screen or file.
func WithoutPersonalLabels(s Series) Series {
	personal := func(l Label) bool { return IsPersonal(s.Name, l.Name) }
	if slices.ContainsFunc(s.Labels, personal) {
		s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), personal)
	}
	return s
}

// IsPersonal reports whether a label of the named series may identify a person or a key.
func IsPersonal(seriesName, labelName string) bool {
	if strings.HasPrefix(seriesName, "litellm_") || strings.HasPrefix(seriesName, "bifrost_") {
		return !slices.Contains(gatewayLabels, labelName)
	}
	if strings.ContainsFunc(labelName, func(r rune) bool { return r < '0' || unicode.IsUpper(r) }) {
		labelName = strings.ToLower(wordBreak.ReplaceAllString(labelName, "${1}_$2"))
	}
	for word := range strings.SplitSeq(labelName, "_") {
		if slices.Contains(personalWords, word) {
			return true
		}
	}
	return false
}
