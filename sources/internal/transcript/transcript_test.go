package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"stormtop/sources/dialect"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/internal/transcript"
	"stormtop/sources/page"
)

func TestCurlLoops(t *testing.T) {
	const (
		stub  = "Active connections: 1 \nserver accepts handled requests\n 9 9 1798200000 \nReading: 0 Writing: 1 Waiting: 7 \n"
		csv   = "# pxname,svname,a,b,c,d,e,f,type,stot,\nllm,BACKEND,,,,,,,1,8,\n\n"
		meter = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n" +
			"                                 Dload  Upload   Total   Spent    Left  Speed\n" +
			"\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0"
		done = "\r100 48213  100 48213    0     0  5885k      0  0:00:01  0:00:01 --:--:-- 6726k\n"
	)
	a, b := func(value int) string { return sourcetest.VLLMText(1, value) }, func(value int) string { return sourcetest.VLLMText(2, value) }
	for _, test := range []struct {
		name string
		text []string
		want string
	}{
		{"one curl", []string{"My notes\n\n", sourcetest.DateAt(0), a(1), sourcetest.DateAt(5), a(2), sourcetest.DateAt(10)}, "0 vllm 1, 5 vllm 2"},
		{"four products", []string{sourcetest.DateAt(0), sourcetest.EnvoyText(1), a(2), stub, csv}, "0 envoy 1, 0 vllm 2, 0 nginx 7, 0 haproxy 8"},
		{"nginx cut short", []string{sourcetest.DateAt(0), stub[:23], sourcetest.DateAt(5), stub}, "0 nginx unreadable, 5 nginx 7"},
		{"engine, then proxy", []string{sourcetest.DateAt(0), a(1), "-----\n", sourcetest.EnvoyText(2)}, "0 vllm 1, 0 envoy 2"},
		{"through grep", []string{sourcetest.DateAt(0), "vllm:a 1\nvllm:b 2\nvllm:a 3\nvllm:b 4\n"}, "0 vllm 2, 0 vllm-2 4"},
		{
			"the first replica goes silent, then restarts",
			[]string{sourcetest.DateAt(0), a(1), b(2), sourcetest.DateAt(5), b(3), sourcetest.DateAt(10), sourcetest.VLLMText(3, 0), b(4)},
			"0 vllm 1, 0 vllm-2 2, 5 vllm-2 3, 5 vllm unreachable, 10 vllm 0, 10 vllm-2 4",
		},
		{"silent outage", []string{sourcetest.DateAt(0), a(1), sourcetest.DateAt(5), sourcetest.DateAt(10), sourcetest.DateAt(15), a(2)}, "0 vllm 1, 10 vllm unreachable, 15 vllm 2"},
		{"curl's error", []string{sourcetest.DateAt(0), a(1), sourcetest.DateAt(5), "curl: (28) Operation timed out after 3001 milliseconds\n"}, "0 vllm 1, 5 vllm timeout"},
		{"an error with no line end", []string{sourcetest.DateAt(0), a(1), sourcetest.DateAt(5), `{"at":"10:00"}`, sourcetest.DateAt(10), a(2)}, "0 vllm 1, 5 vllm unreadable, 10 vllm 2"},
		{"a date after the curl too", []string{sourcetest.DateAt(0), a(1), sourcetest.DateAt(1), sourcetest.DateAt(5), a(2), sourcetest.DateAt(6)}, "0 vllm 1, 5 vllm 2"},
		{"a date for each curl", []string{sourcetest.DateAt(0), a(1), sourcetest.DateAt(1), sourcetest.EnvoyText(2), sourcetest.DateAt(5), a(3), sourcetest.DateAt(6), sourcetest.EnvoyText(4)}, "0 vllm 1, 1 envoy 2, 5 vllm 3, 6 envoy 4"},
		{"echoed addresses", []string{sourcetest.DateAt(0), "== gpu1:8000 ==\n", a(1), "# http://ann:secret@gpu2/metrics\n", a(2)}, "0 gpu1:8000 1, 0 http://gpu2/metrics 2"},
		{"curl's meter in the middle of a value", []string{sourcetest.DateAt(0), meter, strings.Replace(a(123), "123", "1"+done+"23", 1)}, "0 vllm 123"},
		{"curl -i", []string{sourcetest.DateAt(0), "HTTP/1.1 200 OK\r\ndate: Fri, 25 Dec 2026 12:00:03 GMT\r\n\r\n", a(1), sourcetest.DateAt(5), "HTTP/1.1 401 Unauthorized\r\n\r\n"}, "0 vllm 1, 5 vllm rejected"},
		{"curl -v", []string{sourcetest.DateAt(0), "* Connected\n< date: Fri, 25 Dec 2026 12:00:03 GMT\n{ [5 bytes data]\n", a(1)}, "0 vllm 1"},
		{"stopped in the middle", []string{sourcetest.DateAt(0), a(1), sourcetest.EnvoyText(2), sourcetest.DateAt(5), a(3)[:250]}, "0 vllm 1, 0 envoy 2, 5 vllm unreadable"},
	} {
		if got := sourcetest.Outline(sourcetest.ReadSound(t, sourcetest.SaveTemp(t, strings.Join(test.text, "")))); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestPageCutAnywhereIsOneFailedScrape(t *testing.T) {
	page := sourcetest.VLLMText(1, 1234)
	for _, date := range []func(int) string{sourcetest.DateAt, func(second int) string { return fmt.Sprintln(sourcetest.Noon.Unix() + int64(second)) }} {
		for size := strings.Index(page, "process_"); size < len(page)-1; size++ {
			if page[size-1] == ' ' && date(0) != sourcetest.DateAt(0) {
				continue // the Unix time is the sample's value, for all that anyone can tell
			}
			got := sourcetest.Outline(sourcetest.ReadSound(t, sourcetest.SaveTemp(t, date(0)+page+date(5)+page[:size]+date(10)+page)))
			if got != "0 vllm 1234, 5 vllm unreadable, 10 vllm 1234" {
				t.Errorf("cut after %q: %s", page[size-20:size], got)
			}
		}
	}
}

func TestCurlLoopGivesTheSamePagesAsItsLog(t *testing.T) {
	for _, incident := range []string{"loop-haproxy-timeout", "502-after-admission-litellm", "loop-rust-frontend"} {
		want := sourcetest.ReadSound(t, sourcetest.IncidentPath(incident))[:40]
		var text strings.Builder
		for i, f := range want {
			if i%2 == 0 {
				text.WriteString(sourcetest.DateAt(i))
			}
			text.WriteString(strings.TrimSuffix(string(page.Append(nil, f)), page.EndOfPage+"\n"))
		}
		got := sourcetest.ReadSound(t, sourcetest.SaveTemp(t, text.String()))
		for i := range min(len(got), len(want)) {
			want[i].Target, want[i].Time, want[i].Took = got[i].Target, got[i].Time, 0
		}
		sourcetest.WantSameFetches(t, got, want)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(sourcetest.DateAt(0) + sourcetest.VLLMText(1, 1) + "== a:80\n" + sourcetest.EnvoyText(2) + "# EOF\n" + sourcetest.DateAt(5) + "curl: (7) no\nActive connections: 1\n# pxname,svname,type\n")
	f.Fuzz(func(t *testing.T, text string) {
		var targets transcript.Roster
		_ = transcript.Read(strings.NewReader(text), sourcetest.Noon, func(turn *transcript.Turn) error {
			return targets.Add(turn, func(fetch page.Fetch) error {
				if dialect.Read(fetch); fetch.Target == "" {
					t.Error("a page has no target")
				}
				return nil
			})
		}, func(string) {})
	})
}
