package page

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// parseAll gives each page as the parser saw it, in order.
func parseAll(pages ...string) (results []string) {
	var p Parser
	for _, text := range pages {
		var f Fetch
		p.Fill(&f, http.StatusOK, []byte(text))
		page := strings.TrimSuffix(string(Append(nil, f)), EndOfPage+"\n")
		results = append(results, f.Problem.Detail+strings.ReplaceAll(page, "\n", ";"))
	}
	return results
}

func TestParser(t *testing.T) {
	for _, test := range []struct {
		name        string
		pages, want []string
	}{
		{"as Windows saves it", []string{"\ufeffa 1 \r\n\r\nb{y=\"2\",x=\"1\"}\t2\t170000\r\n"}, []string{`a 1;b{x="1",y="2"} 2;`}},
		{"blanks between tokens", []string{"a 1\n", "a {x=\"1\"} 2\nb\t{ x = \"1\" , } 3\n"}, []string{"a 1;", `a{x="1"} 2;b{x="1"} 3;`}},
		{"a repeated series and type", []string{"# TYPE a gauge\na 1\n# TYPE a gauge\na 2\n"}, []string{"a 1;"}},
		{"a name that grows", []string{"a 1\n", "ab 2\n", "ab{c=\"d\"} 3\n"}, []string{"a 1;", "ab 2;", `ab{c="d"} 3;`}},
		{"series that come and go", []string{"a 1\nc 1\n", "a 2\nb 2\nc 2\n", "a 3\nc 3\n"}, []string{"a 1;c 1;", "a 2;b 2;c 2;", "a 3;c 3;"}},
		{"half a page, once", []string{"a 1\nb 1\n", "a 2\n", "a 3\nb 3\n"}, []string{"a 1;b 1;", "half a page", "a 3;b 3;"}},
		{"a page that stays short", []string{"a 1\nb 1\n", "a 2\n", "a 3\n"}, []string{"a 1;b 1;", "half a page", "a 3;"}},
		{"cut twice", []string{"a 1\nb 1\nc 1\n", "a 2\n", "a 3\nb 3\n"}, []string{"a 1;b 1;c 1;", "half a page", "half a page"}},
		{"a short page that says it is whole", []string{"a 1\nb 1\n", "a 2\n# EOF\n"}, []string{"a 1;b 1;", "a 2;"}},
		{"cut in a label", []string{"a 1\nb{x=\"y"}, []string{"half a page"}},
		{"not metrics", []string{" \n", "<html>", "Hello, world\nagain", "# nothing\n", "a{b} 1\n"}, []string{
			"an empty page", "an HTML page, not metrics", "not a metrics page: line 1 is no sample",
			"a page with no samples", "not a metrics page: a name or label is malformed",
		}},
		{"cut nginx", []string{"Active connections: 1\nserver accepts"}, []string{"a cut or damaged nginx stub_status page"}},
		{"personal labels are summed", []string{"a{userId=\"1\",zone=\"z\"} 1\na{userId=\"2\",zone=\"z\"} 2\nb{\"user.email\"=\"e\",API_KEY=\"k\"} 4\n"}, []string{`a{zone="z"} 3;b 4;`}},
	} {
		if got := parseAll(test.pages...); !slices.Equal(got, test.want) {
			t.Errorf("%s:\n got %q\nwant %q", test.name, got, test.want)
		}
	}
}

func TestReplicasShareALayout(t *testing.T) {
	var a, b, other Fetch
	parsers := make([]Parser, 3)
	parsers[0].Fill(&a, http.StatusOK, []byte("x{m=\"q\"} 1\ny 2\n"))
	parsers[1].Fill(&b, http.StatusOK, []byte("x{m=\"q\"} 3\ny 4\n"))
	parsers[2].Fill(&other, http.StatusOK, []byte("x{m=\"q\"} 3\nz 4\n"))
	if runtime.KeepAlive(parsers); a.Layout != b.Layout || a.Layout == other.Layout || b.Values[1] != 4 {
		t.Errorf("read %+v, %+v and %+v", a, b, other)
	}
}

func TestTooManySeriesAreRefused(t *testing.T) {
	var page []byte
	for i := range MaxSeries + 1 {
		page = fmt.Appendf(page, "a_%d 1\n", i)
	}
	if got := parseAll(string(page))[0]; got != ErrTooManySeries.Error() {
		t.Errorf("got %.40s", got)
	}
}

// A page must read the same after any other, unless it seems cut, and the same
// again once written to a scrape log.
func FuzzPage(f *testing.F) {
	f.Add("# TYPE a gauge\na{b=\"c\"} 1\nd 2\n", "d 3\na{b=\"c\"} 4\ne{user=\"f\"} 5\n")
	f.Add("a 1\n", "# pxname,svname,stot,type\nllm,s1,3,2\nllm,BACKEND,2,1\n")
	f.Add(`{"a b",c="\\"} NaN`, "Active connections: 1\nserver accepts handled requests\n1 1 1\nReading: 0 Writing: 1 Waiting: 0")
	f.Add("sglang_num_queue_reqs{dp_rank=\"1\"} 1", "tgi_request_count 1\ntgi_request_duration_bucket{le=\"+Inf\"} 1\ntgi_request_duration_sum 1")
	f.Fuzz(func(t *testing.T, before, text string) {
		alone, after := parseAll(text)[0], parseAll(before, text)[1]
		if after != alone && after != errHalfPage.Error() {
			t.Errorf("alone it is %q, and after another %q", alone, after)
		}
		var fetch Fetch
		new(Parser).Fill(&fetch, http.StatusOK, []byte(text))
		if fetch.Layout != nil {
			if again := parseAll(string(Append(nil, fetch)))[0]; again != alone {
				t.Errorf("%q came back as %q", alone, again)
			}
		}
	})
}
