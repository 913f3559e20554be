package page

import (
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Append writes a fetch's series in the Prometheus text format. The closing
// mark tells the parser that a page with fewer series than the last is whole.
func Append(page []byte, f Fetch) []byte {
	for i, value := range f.Values {
		page = append(appendSeries(page, f.Layout.Series[i]), ' ')
		page = append(strconv.AppendFloat(page, value, 'g', -1, 64), '\n')
	}
	return append(page, EndOfPage+"\n"...)
}

func appendSeries(text []byte, s Series) []byte {
	separator := byte('{')
	if model.LegacyValidation.IsValidMetricName(s.Name) {
		text = append(text, s.Name...)
	} else {
		text, separator = appendQuoted(append(text, '{'), s.Name), ','
	}
	for _, l := range s.Labels {
		text, separator = append(text, separator), ','
		if model.LegacyValidation.IsValidLabelName(l.Name) {
			text = append(text, l.Name...)
		} else {
			text = appendQuoted(text, l.Name)
		}
		text = appendQuoted(append(text, '='), l.Value)
	}
	if separator == ',' {
		text = append(text, '}')
	}
	return text
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendQuoted(text []byte, value string) []byte {
	return append(append(append(text, '"'), labelEscaper.Replace(value)...), '"')
}
