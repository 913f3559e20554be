package accesslog

import "strings"

// A field is one thing that a line can say.
type field uint8

const (
	ignored field = iota
	startTime
	endTime
	exactEnd // nginx's $msec
	millis
	seconds
	request // method, path and protocol
	method
	path
	status
	flags       // Envoy's
	termination // HAProxy's
	completion  // nginx's
	upstream
	bodySize
	wholeSize // with the headers
	someSize  // the request's or the answer's
	answerSize
	agent
	forwarded
	peer
	peerAndPort // with no brackets around an IPv6 address
	retry
	guessedRetry // in a capture
	timeout
	captures // HAProxy's
	named    // what the user said names a caller
	fields
)

// A record is the text of each field of one line, or "" for one that it lacks.
type record [fields]string

// spellings are the names of each field, as plain makes them: Envoy's operators,
// nginx's variables, and the keys that people give them in JSON and in key=value.
var spellings = map[field]string{
	startTime:   "start_time start accept_date request_date",
	endTime:     "time_local time_iso8601 time timestamp @timestamp ts",
	exactEnd:    "msec end",
	millis:      "duration duration_ms active_time total_time",
	seconds:     "request_time took",
	request:     "request",
	method:      "method request_method",
	path:        "path x_envoy_original_path x_envoy_origin_path request_uri uri url",
	status:      "response_code status status_code",
	flags:       "response_flags",
	termination: "termination_state",
	completion:  "request_completion done",
	upstream:    "upstream_addr",
	bodySize:    "bytes_received content_length",
	someSize:    "size",
	answerSize:  "body_bytes_sent bytes_sent",
	wholeSize:   "request_length bytes_uploaded",
	agent:       "user_agent useragent agent",
	forwarded:   "x_forwarded_for forwarded_for xff",
	peer:        "remote_addr downstream_remote_address downstream_remote_address_without_port downstream_direct_remote_address downstream_direct_remote_address_without_port client_ip peer address",
	peerAndPort: "client_addr",
	captures:    "captures captured_request_headers",
	retry:       "x_stainless_retry_count retry_count retry",
	timeout:     "x_stainless_read_timeout x_stainless_timeout timeout",
}

var fieldsByName = func() map[string]field {
	byName := map[string]field{}
	for f, names := range spellings {
		for name := range strings.FieldsSeq(names) {
			byName[name] = f
		}
	}
	return byName
}()

// haproxyNames gives HAProxy's variables, in which case matters, one of the spellings.
var haproxyNames = map[string]string{
	"tr": "start", "t": "start", "trl": "start", "trg": "start", "Tl": "start", "T": "start", "Ta": "duration", "Tt": "duration",
	"r": "request", "HM": "method", "HP": "path", "HPO": "path", "HU": "path", "ST": "status", "ts": "termination_state", "tsc": "termination_state",
	"U": "bytes_uploaded", "B": "bytes_sent", "ci": "client_ip", "ci:%cp": "client_addr", "hr": "captures",
}

// plain spells X-Team, $http_x_team and "x-team" alike.
func plain(name string) string {
	name = strings.ReplaceAll(strings.ToLower(strings.TrimLeft(name, "$:")), "-", "_")
	return strings.TrimPrefix(name, "http_")
}
