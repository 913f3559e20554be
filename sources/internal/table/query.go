package table

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"stormtop/sources/stamp"
)

var isQueryResult = regexp.MustCompile(`^[\s\[]*\{(?s:.{0,200})"(resultType"\s*:|result"\s*:\s*\[|metric"\s*:\s*\{)`)

// readQueryResult reads one answer of Prometheus's API, or several in a row.
func readQueryResult(content *bufio.Reader, f File) (columns []*column, unknown []string, err error) {
	type results []struct {
		Metric map[string]string
		Values [][2]any
	}
	for decoder := json.NewDecoder(content); ; {
		var answer struct {
			Data   struct{ Result results }
			Result results
		}
		if err := decoder.Decode(&answer); errors.Is(err, io.EOF) {
			return columns, unknown, nil
		} else if err != nil {
			return nil, nil, fmt.Errorf("it is not a whole answer of Prometheus's query_range: %w", err)
		}
		for _, series := range append(answer.Data.Result, answer.Result...) {
			// A function such as rate or sum drops the name, so the user maps the file's.
			name := cmp.Or(series.Metric["__name__"], filepath.Base(f.Name))
			if series.Metric == nil {
				series.Metric = map[string]string{}
			}
			c := newColumn(cmp.Or(f.Mapped[name], name), series.Metric)
			if c == nil {
				unknown = append(unknown, name)
				continue
			}
			for _, pair := range series.Values {
				seconds, _ := pair[0].(float64)
				value, err := strconv.ParseFloat(fmt.Sprint(pair[1]), 64)
				if at := time.UnixMilli(int64(math.Round(seconds * 1e3))); err == nil && seconds > 0 && stamp.Plausible(at) {
					c.add(at, value)
				}
			}
			columns = append(columns, c)
		}
	}
}
