package page

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// HAProxyCSVStart begins HAProxy's CSV page.
const HAProxyCSVStart = "# pxname,svname,"

// haproxyColumns gives CSV columns the names that they have on the Prometheus page.
var haproxyColumns = map[string]struct{ suffix, code string }{
	"qcur":     {suffix: "current_queue"},
	"scur":     {suffix: "current_sessions"},
	"slim":     {suffix: "limit_sessions"},
	"stot":     {suffix: "sessions_total"},
	"req_tot":  {suffix: "http_requests_total"},
	"dreq":     {suffix: "requests_denied_total"},
	"econ":     {suffix: "connection_errors_total"},
	"eresp":    {suffix: "response_errors_total"},
	"wretr":    {suffix: "retry_warnings_total"},
	"wredis":   {suffix: "redispatch_warnings_total"},
	"cli_abrt": {suffix: "client_aborts_total"},
	"srv_abrt": {suffix: "server_aborts_total"},
	"hrsp_2xx": {"http_responses_total", "2xx"},
	"hrsp_3xx": {"http_responses_total", "3xx"},
	"hrsp_4xx": {"http_responses_total", "4xx"},
	"hrsp_5xx": {"http_responses_total", "5xx"},
}

// haproxyRowTypes are the values of the type column, less listeners.
var haproxyRowTypes = map[string]string{"0": "frontend", "1": "backend", "2": "server"}

// haproxyCSVAsText rewrites the CSV page as the Prometheus page, so that one dialect reads both.
func haproxyCSVAsText(body []byte) ([]byte, error) {
	rows, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("a cut or damaged HAProxy CSV page: %w", err)
	}
	header := rows[0]
	typeColumn := slices.Index(header, "type")
	if typeColumn < 0 {
		return nil, errors.New("an HAProxy CSV page with no type column")
	}
	var text []byte
	for _, row := range rows[1:] {
		kind, ok := haproxyRowTypes[row[typeColumn]]
		if !ok {
			continue
		}
		labels := "proxy=" + strconv.Quote(row[0])
		if kind == "server" {
			labels += ",server=" + strconv.Quote(row[1])
		}
		for i, cell := range row {
			switch column, ok := haproxyColumns[header[i]]; {
			case !ok || cell == "":
			case column.code == "":
				text = fmt.Appendf(text, "haproxy_%s_%s{%s} %s\n", kind, column.suffix, labels, cell)
			default:
				text = fmt.Appendf(text, "haproxy_%s_%s{%s,code=%q} %s\n", kind, column.suffix, labels, column.code, cell)
			}
		}
	}
	return text, nil
}
