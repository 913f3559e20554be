package accesslog

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func init() { time.Local = time.UTC } // HAProxy's times have no zone

const (
	envoyLine   = `[2026-12-25T12:00:00.250Z] "POST /v1/chat/completions?api-key=swordfish HTTP/1.1" 0 DC 1805 0 4000 - "10.0.0.7, 10.9.9.9" "evals" "-" "llm" "10.1.0.1:8000"`
	nginxLine   = `10.0.0.7 - ann [25/Dec/2026:13:00:04 +0100] "POST /v1/chat/completions?api-key=swordfish HTTP/1.1" 499 0 "http://swordfish/" "evals"`
	haproxyLine = `10.0.0.7:40000 [25/Dec/2026:12:00:00.250] api llm/e0 0/0/0/-1/4000 400 0 - - CH-- 1/1/0/0/0 0/0 "POST /v1/chat/completions?api-key=swordfish HTTP/1.1"`
	uvicornLine = `(APIServer pid=7) INFO:     10.0.0.7:40000 - "POST /v1/chat/completions?api-key=swordfish HTTP/1.1" 200 OK`
)

func captured(captures string) string {
	return strings.Replace(haproxyLine, `"POST`, captures+` "POST`, 1)
}

// describe leaves out what is absent, and gives times in seconds after noon.
func describe(l Line) string {
	text := l.Product
	add := func(when bool, format string, value ...any) {
		if when {
			text += fmt.Sprintf(" "+format, value...)
		}
	}
	add(!l.Start.IsZero(), "from=%g", l.Start.Sub(noon).Seconds())
	add(!l.End.IsZero(), "to=%g", l.End.Sub(noon).Seconds())
	add(l.Coarse, "coarse")
	add(true, "%s@%s", l.Caller, l.Address)
	add(l.Path != "/v1/chat/completions", "path=%s", l.Path)
	add(l.Size >= 0, "size=%d", l.Size)
	add(true, "%d", l.Status)
	add(l.Left, "left")
	add(l.Refused, "refused")
	add(l.Cut, "cut")
	add(l.Retry >= 0, "retry=%d", l.Retry)
	add(l.Timeout > 0, "timeout=%g", l.Timeout)
	return text
}

var examples = []struct {
	name       string
	options    Options
	line, want string
}{
	{"Envoy", Options{}, envoyLine, "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 0 left"},
	{"Envoy with headers", Options{}, strings.Replace(envoyLine, "10.0.0.7, 10.9.9.9", "-", 1) + " retry=2 timeout=4 peer=::1 attempts=1",
		"Envoy from=0.25 to=4.25 evals@::1 size=1805 0 left retry=2 timeout=4"},
	{"Envoy refuses", Options{}, strings.Replace(envoyLine, "0 DC", "429 FI", 1) + " retry=- timeout=-", "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 429 refused"},
	{"only Envoy's retry overflows", Options{}, strings.Replace(envoyLine, "0 DC", "504 UO,UT", 1), "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 504 cut"},
	{"a stream is reset", Options{}, strings.Replace(envoyLine, "0 DC", "200 DR", 1), "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 200 left"},
	{"HAProxy's server breaks off", Options{}, strings.Replace(haproxyLine, "400 0 - - CH", "200 90 - - SD", 1), "HAProxy from=0.25 to=4.25 @10.0.0.7 200 cut"},
	{"nginx's stream is left unread", Options{}, strings.Replace(nginxLine, "499", "200", 1), "nginx to=4 coarse evals@10.0.0.7 200 left"},
	{"nginx's stream is left halfway", Options{}, strings.Replace(nginxLine, "499 0", "200 90", 1) + " done= retry=-", "nginx to=4 coarse evals@10.0.0.7 200 left"},
	{"nginx's max_conns", Options{}, strings.Replace(nginxLine, "499", "502", 1) + " end=1798200004.250 took=0.000 done=OK", "nginx from=4.25 to=4.25 evals@10.0.0.7 502 refused"},
	{"the SDK gets an answer", Options{}, `2026-12-25 12:00:04,500 - httpx - INFO - HTTP Request: POST http://llm/v1/chat/completions "HTTP/1.1 200 OK"`, "SDK to=4.5 client@ 200 retry=0"},
	{"the SDK's second try times out", Options{}, `[2026-12-25 12:00:04 - openai._base_client:1070 - INFO] Retrying request to /v1/chat/completions in 0.88 seconds`, "SDK to=4 client@ 0 cut retry=1"},
	{"quotes in an agent", Options{}, strings.Replace(envoyLine, "evals", `a "b" c`, 1), `Envoy from=0.25 to=4.25 a "b" c@10.0.0.7 size=1805 0 left`},
	{"an agent that poses as fields", Options{}, strings.Replace(envoyLine, "evals", `a" "b" "c" "d" status=200 start=0 `, 1), "Envoy from=0.25 to=4.25 a@10.0.0.7 size=1805 0 left"},
	{"a health check", Options{}, strings.Replace(envoyLine, "POST /v1/chat/completions", "GET /health", 1), "Envoy from=0.25 to=4.25 evals@10.0.0.7 path= size=1805 0 left"},
	{"a preflight", Options{}, strings.Replace(envoyLine, "POST", "OPTIONS", 1), "Envoy from=0.25 to=4.25 evals@10.0.0.7 path= size=1805 0 left"},
	{"kubectl's prefix", Options{}, "[pod/envoy-1/envoy] 2026-12-25T12:00:09.1Z " + envoyLine, "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 0 left"},
	{"Docker's file", Options{}, fmt.Sprintf(`{"log":%q,"stream":"stdout","time":"2026-12-25T12:00:04.5Z"}`, uvicornLine+"\n"), "uvicorn to=4.5 @10.0.0.7 200"},
	{"Istio", Options{}, `[2026-12-25T12:00:00.250Z] "POST /v1/chat/completions HTTP/1.1" 0 DC downstream_remote_disconnect - "-" 1805 0 4000 - "-" "evals" "id" "llm:8000" ` +
		`"10.1.0.1:8000" inbound|8000|| 127.0.0.6:41000 10.1.0.1:8000 10.0.0.7:40000 outbound_.8000_._.llm.default.svc.cluster.local default retry=1`,
		"Istio from=0.25 to=4.25 evals@10.0.0.7 size=1805 0 left retry=1"},
	{"nginx", Options{}, nginxLine, "nginx to=4 coarse evals@10.0.0.7 499 left"},
	{"nginx's main", Options{}, nginxLine + ` "10.0.0.8"`, "nginx to=4 coarse evals@10.0.0.8 499 left"},
	{"nginx with headers", Options{}, nginxLine + " end=1798200004.250 took=4.000 size=1805 retry=1 timeout=4", "nginx from=0.25 to=4.25 evals@10.0.0.7 size=1805 499 left retry=1 timeout=4"},
	{"nginx's escapes", Options{}, strings.Replace(nginxLine, "evals", `a\x22b`, 1), `nginx to=4 coarse a"b@10.0.0.7 499 left`},
	{"ingress-nginx", Options{}, nginxLine + " 2100 4.000 [llm-8000] [] 10.1.0.1:8000, 10.1.0.2:8000 0, 0 1.0, 3.0 502, - id", "ingress-nginx from=0 to=4 coarse evals@10.0.0.7 size=2100 499 left"},
	{"ingress-nginx refuses", Options{}, strings.Replace(nginxLine, "499", "503", 1) + " 300 0.020 [llm-8000] [] - - - - id end=1798200004.250 took=0.020 size=1805 retry=0 timeout=-",
		"ingress-nginx from=4.23 to=4.25 evals@10.0.0.7 size=300 503 refused retry=0"},
	{"HAProxy", Options{}, haproxyLine, "HAProxy from=0.25 to=4.25 @10.0.0.7 400 left"},
	{"HAProxy in syslog", Options{}, "Dec  5 12:00:04 lb haproxy[12]: " + strings.Replace(haproxyLine, "10.0.0.7", "fd00::7", 1), "HAProxy from=0.25 to=4.25 @fd00::7 400 left"},
	{"HAProxy with headers", Options{}, captured("{a#7Cb c|1|4|1805} {text/plain}"), "HAProxy from=0.25 to=4.25 a|b c@10.0.0.7 size=1805 400 left retry=1 timeout=4"},
	{"HAProxy with other headers", Options{}, captured("{Bearer swordfish|llm}"), "HAProxy from=0.25 to=4.25 @10.0.0.7 400 left"},
	{"HAProxy with four others", Options{}, captured("{Bearer swordfish|640|llm.example.com|10.0.0.9}"), "HAProxy from=0.25 to=4.25 @10.0.0.7 400 left"},
	{"HAProxy with a length second", Options{}, captured("{evals|640||443}"), "HAProxy from=0.25 to=4.25 @10.0.0.7 400 left"},
	{"a size that is the answer's", Options{}, nginxLine + " size=0", "nginx to=4 coarse evals@10.0.0.7 499 left"},
	{"a size in JSON", Options{}, `{"msec":"1798200004.250","request":"POST /v1/chat/completions HTTP/1.1","status":200,"size":700}`, "nginx to=4.25 @ 200"},
	{"a size beside a length", Options{}, `{"msec":"1798200004.250","request":"POST /v1/chat/completions HTTP/1.1","status":200,"size":700,"request_length":2100}`, "nginx to=4.25 @ size=2100 200"},
	{"HAProxy and HTTP/2", Options{}, strings.Replace(haproxyLine, "POST ", "POST https://llm", 1), "HAProxy from=0.25 to=4.25 @10.0.0.7 400 left"},
	{"uvicorn", Options{}, uvicornLine, "uvicorn @10.0.0.7 200"},
	{"uvicorn in a pod's file", Options{}, "2026-12-25T12:00:04.5Z stdout F " + uvicornLine, "uvicorn to=4.5 @10.0.0.7 200"},

	{"Envoy's JSON", Options{}, `{":authority":"llm","bytes_received":1805,"downstream_remote_address":"[::1]:40000","duration":4000,"method":"POST","path":"/v1/chat/completions",` +
		`"response_code":0,"response_flags":"DC","start_time":"2026-12-25T12:00:00.250Z","user-agent":"evals","x_forwarded_for":null}`, "Envoy from=0.25 to=4.25 evals@::1 size=1805 0 left"},
	{"nginx's JSON", Options{}, `{"time": "2026-12-25T12:00:04+00:00", "remote_addr": "10.0.0.7", "status": 499, "path": "/v1/chat/completions", "request_length": 2100, "duration": 4.000, "method": "POST", "http_user_agent": "evals"}`,
		"nginx from=0 to=4 coarse evals@10.0.0.7 size=2100 499 left"},
	{"HAProxy's JSON", Options{}, `{"client_ip":"10.0.0.7","request_date":"25/Dec/2026:12:00:00.250","active_time":4000,"status_code":429,"termination_state":"LR--","http_request":"POST /generate HTTP/1.1"}`,
		"HAProxy from=0.25 to=4.25 @10.0.0.7 path=/generate 429 refused"},

	{"Envoy's syntax", Options{`%START_TIME% %REQ(:PATH)% %RESPONSE_CODE% %DURATION%ms %REQ(X-TEAM):20%\n`, "X-Team"}, "2026-12-25T12:00:00.250Z /v1/chat/completions 200 4000ms red team", "Envoy from=0.25 to=4.25 red team@ 200"},
	{"nginx's syntax", Options{`$msec|${status}|$request|$http_x_team`, "x-team"}, "1798200004.250|200|POST /v1/chat/completions HTTP/2.0|red", "nginx to=4.25 red@ 200"},
	{"HAProxy's syntax", Options{`%ci %tr %Ta %ST %{+Q}r %[var(txn.team)]`, "team"}, `::1 25/Dec/2026:12:00:00.250 4000 200 "POST /v1/chat/completions HTTP/1.1" red`, "HAProxy from=0.25 to=4.25 red@ 200"},
	{"a named pair", Options{Caller: "team"}, envoyLine + " team=red", "Envoy from=0.25 to=4.25 red@ size=1805 0 left"},
	{"a named pair that was not sent", Options{Caller: "team"}, envoyLine + " team=-", "Envoy from=0.25 to=4.25 evals@10.0.0.7 size=1805 0 left"},
	{"by address", Options{Caller: "address"}, envoyLine, "Envoy from=0.25 to=4.25 @10.0.0.7 size=1805 0 left"},
	{"a named address stays one", Options{Caller: "x-real-ip"}, envoyLine + " x_real_ip=10.0.0.9", "Envoy from=0.25 to=4.25 @10.0.0.9 size=1805 0 left"},

	{"half a line", Options{}, envoyLine[:100], ""},
	{"half of JSON", Options{}, `{"start_time":"2026-12-25T12:00:00.250Z","path":"/generate","response_code":20`, ""},
	{"a damaged time", Options{}, strings.Replace(envoyLine, "12-25", "13-25", 1), ""},
	{"a damaged duration", Options{}, strings.Replace(envoyLine, "4000", "1e30", 1), ""},
	{"a huge line", Options{}, envoyLine + strings.Repeat(" x", 1<<16), ""},
	{"a scrape log", Options{}, `{"time":"2026-12-25T14:05:46.004Z","url":"http://gpu1:8000/metrics","status":200,"body":"up 1\n","seconds":0.031}`, ""},
}

func parserOf(t testing.TB, o Options) *Parser {
	p, err := NewParser(o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestExamples(t *testing.T) {
	for _, e := range examples {
		got := ""
		if l, ok := parserOf(t, e.options).Parse(e.line); ok {
			got = describe(l)
		}
		if got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestPrivateFieldsBecomePseudonyms(t *testing.T) {
	for field, line := range map[string]string{
		"authorization": envoyLine + " authorization=swordfish",
		"x-api-key":     envoyLine + " x_api_key=swordfish",
		"remote_user":   strings.Replace(nginxLine, "ann", "swordfish", 1),
		"request":       nginxLine,
		"capture1":      captured("{Bearer swordfish}"),
	} {
		p := parserOf(t, Options{Caller: field})
		first, _ := p.Parse(line)
		again, _ := p.Parse(line)
		other, _ := p.Parse(strings.ReplaceAll(line, "swordfish", "other"))
		if strings.Contains(describe(first), "swordfish") || first.Caller != again.Caller || first.Caller == other.Caller {
			t.Errorf("%s gives %q, then %q; another value gives %q", field, first.Caller, again.Caller, other.Caller)
		}
	}
}

func TestOtherCapturesDoNotPassByChance(t *testing.T) {
	p := parserOf(t, Options{})
	for _, captures := range []string{"{a|640|llm|443}", "{b|7||443}"} {
		if l, _ := p.Parse(captured(captures)); l.Caller != "" || l.Retry >= 0 {
			t.Errorf("%s gives %s", captures, describe(l))
		}
	}
}

func TestAnUnusableFormatIsExplained(t *testing.T) {
	for format, want := range map[string]string{"combined": "no variables", "$status$request": "where $status ends", "$remote_addr $status": "its path"} {
		if _, err := NewParser(Options{Format: format}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, e := range examples {
		f.Add(e.options.Format, e.options.Caller, e.line[:min(len(e.line), 1000)])
	}
	f.Fuzz(func(t *testing.T, format, caller, text string) {
		p, err := NewParser(Options{format, caller})
		if err != nil {
			return
		}
		if l, ok := p.Parse(text); ok && (strings.Contains(l.Path, "?") || l.End.Before(l.Start) || l.Status < 0 || l.Timeout < 0) {
			t.Errorf("%+v", l)
		}
	})
}
