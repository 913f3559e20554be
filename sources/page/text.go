package page

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// MaxSeries is far above real use: vLLM has about 500 a rank, and a LiteLLM page of megabytes some 10,000.
// Limit: the series on a page. It is refused.
const MaxSeries = 100_000

// EndOfPage closes an OpenMetrics page, and so proves it whole.
const EndOfPage = "# EOF"

var (
	errHalfPage      = errors.New("half a page")
	ErrTooManySeries = fmt.Errorf("more than %d series", MaxSeries)
)

// A textParser reads the Prometheus and OpenMetrics text formats. A page
// nearly always lists the same series as the last one, so names and labels go
// through expfmt only when they change; otherwise just the numbers are read.
type textParser struct {
	last      *shape
	gateway   gateway
	halfAfter int // how many samples the last page had, if it seemed cut
}

func (p *textParser) parse(body []byte) (*Layout, []float64, error) {
	if p.last == nil {
		p.last = new(shape)
	}
	raw, same := p.last.read(body)
	short := same && len(raw) < len(p.last.keys)
	// A page that stops early would read as counters going backwards. If the
	// next stops at the same place, the series have really gone.
	if short && len(raw) != p.halfAfter && !bytes.HasSuffix(body, []byte(EndOfPage)) {
		p.halfAfter = len(raw)
		return nil, nil, errHalfPage
	}
	if p.halfAfter = 0; !same || short {
		var err error
		if raw, err = p.learn(body); err != nil {
			return nil, nil, err
		}
	}
	layout, values := p.last.layout, p.last.merge.Apply(raw)
	if p.last.namesCallers {
		layout, values = p.gateway.add(p.last, raw, values)
	}
	return layout, values, nil
}

// read returns a page's values, if its series begin as the shape's do.
func (s *shape) read(body []byte) ([]float64, bool) {
	values := make([]float64, 0, len(s.keys))
	for line := range bytes.Lines(body) {
		if line = sampleLine(line); line == nil {
			continue
		}
		if len(values) == len(s.keys) {
			return nil, false
		}
		key := s.keys[len(values)]
		if len(line) <= len(key) || string(line[:len(key)]) != key || line[len(key)] > ' ' {
			return nil, false
		}
		value, err := SampleValue(line[len(key):])
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, len(values) > 0
}

func (p *textParser) learn(body []byte) (values []float64, err error) {
	var keys [][]byte
	number, rest := 0, len(body)
	for line := range bytes.Lines(body) {
		number, rest = number+1, rest-len(line)
		if line = sampleLine(line); line == nil {
			continue
		}
		end := KeyLength(line)
		value, err := SampleValue(line[end:])
		switch {
		case err != nil && rest == 0 && len(keys) > 0:
			return nil, errHalfPage
		case err != nil:
			return nil, fmt.Errorf("not a metrics page: line %d is no sample", number)
		case len(keys) == MaxSeries:
			return nil, ErrTooManySeries
		}
		keys, values = append(keys, line[:end]), append(values, value)
	}
	if len(keys) == 0 {
		return nil, errors.New("a page with no samples")
	}
	next, err := p.last.next(keys)
	if err != nil {
		return nil, err
	}
	p.last = next
	return values, nil
}

// sampleLine trims a line, and returns nil if it is blank or a comment.
func sampleLine(line []byte) []byte {
	if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
		return nil
	}
	return line
}

// KeyLength finds the end of a sample's name and labels.
func KeyLength(line []byte) int {
	inLabels, quoted := false, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			inLabels = true
		case c == '}':
			return i + 1
		case c <= ' ' && !inLabels && !bytes.HasPrefix(bytes.TrimLeft(line[i:], " \t"), []byte("{")):
			return i
		}
	}
	return len(line)
}

// SampleValue reads the number after a key, and ignores a timestamp or exemplar.
func SampleValue(text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	for end, c := range text {
		if c <= ' ' {
			text = text[:end]
			break
		}
	}
	return strconv.ParseFloat(string(text), 64)
}

// parseKeys returns the series of the chosen keys. With no TYPE lines expfmt
// treats every sample alike, and a key's position can stand as its value.
func parseKeys(keys []string, chosen []int) ([]Series, error) {
	var text bytes.Buffer
	for i, at := range chosen {
		fmt.Fprintf(&text, "%s %d\n", keys[at], i)
	}
	expfmtParser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := expfmtParser.TextToMetricFamilies(&text)
	if err != nil {
		// expfmt's message may quote a personal label.
		return nil, errors.New("not a metrics page: a name or label is malformed")
	}
	all := make([]Series, len(chosen))
	for name, family := range families {
		for _, sample := range family.GetMetric() {
			s := Series{Name: Intern(name), Labels: make([]Label, len(sample.GetLabel()))}
			for i, l := range sample.GetLabel() {
				s.Labels[i] = Label{Intern(l.GetName()), Intern(l.GetValue())}
			}
			slices.SortFunc(s.Labels, func(a, b Label) int { return strings.Compare(a.Name, b.Name) })
			if at := int(sample.GetUntyped().GetValue()); at >= 0 && at < len(all) {
				all[at] = s
			}
		}
	}
	return all, nil
}
