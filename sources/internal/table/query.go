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
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stormtop/sources/stamp"
)

var isQueryResult = regexp.MustCompile(`^[\s\[]*\{(?s:.{0,200})"(resultType"\s*:|result"\s*:\s*\[|metric"\s*:\s*\{)`)

// readQueryResult reads one answer of Prometheus's API, or several in a row. It holds the text of one series at a time.
func readQueryResult(content *bufio.Reader, f File) (columns []*column, unknown []string, err error) {
	err = eachResult(json.NewDecoder(content), func(series gjson.Result) {
		labels := map[string]string{}
		for name, value := range series.Get("metric").ForEach {
			labels[strings.Clone(name.Str)] = strings.Clone(value.Str)
		}
		// A function such as rate or sum drops the name, so the user maps the file's.
		name := cmp.Or(labels["__name__"], filepath.Base(f.Name))
		c := newColumn(cmp.Or(f.Mapped[name], name), labels)
		if c == nil {
			unknown = append(unknown, name)
			return
		}
		for _, pair := range series.Get("values").ForEach {
			when, what, _ := strings.Cut(pair.Raw, ",")
			seconds, _ := strconv.ParseFloat(strings.Trim(when, "[ \t\r\n"), 64)
			value, err := strconv.ParseFloat(strings.Trim(what, "]\" \t\r\n"), 64)
			if at := time.UnixMilli(int64(math.Round(seconds * 1e3))); err == nil && seconds > 0 && stamp.Plausible(at) {
				c.add(at, value)
			}
		}
		columns = append(columns, c)
	})
	if err != nil {
		return nil, nil, fmt.Errorf("it is not a whole answer of Prometheus's query_range: %w", err)
	}
	return columns, unknown, nil
}

// eachResult passes on the items of every list whose key is "result".
func eachResult(decoder *json.Decoder, each func(gjson.Result)) error {
	var before json.Token
	var item json.RawMessage
	for depth := 0; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && depth == 0:
			return nil
		case err != nil:
			return err
		case token == json.Delim('{'), token == json.Delim('['):
			depth++
		case token == json.Delim('}'), token == json.Delim(']'):
			depth--
		}
		for before == "result" && token == json.Delim('[') && decoder.More() {
			if err := decoder.Decode(&item); err != nil {
				return err
			}
			each(gjson.ParseBytes(item))
		}
		before = token
	}
}
