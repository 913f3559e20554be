package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/internal/golden"
	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// outline gives each fetch's seconds after noon, target, running, waiting, KV usage and tokens, then any warning or error.
func outline(texts ...string) string {
	var set Set
	var parts, warnings []string
	for i, text := range texts {
		if !Matches([]byte(text)) {
			return "no table"
		}
		f := File{Name: fmt.Sprint("f", i), Modified: noon, Mapped: map[string]string{"Backlog": "waiting", "f1": "output_tokens_per_s"}, Warn: func(w string) {
			if !strings.Contains(w, "no zone") || strings.Contains(text, "Zoneless") {
				warnings = append(warnings, w)
			}
		}}
		if err := set.Add(bufio.NewReader(strings.NewReader(text)), f); err != nil {
			return err.Error()
		}
	}
	if err := set.Emit(func(f page.Fetch) error {
		for _, s := range dialect.Read(f).Servers {
			v := s.Values
			parts = append(parts, fmt.Sprint(f.Time.Sub(noon).Seconds(), " ", f.Target, " ", v[metrics.Running], v[metrics.Waiting], v[metrics.KVUsage], v[metrics.OutputTokens]))
		}
		return nil
	}); err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(strings.Join(append(parts, warnings...), ", "), "NaN", "-")
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"timestamp,running,waiting,kv_cache_usage_perc\n1798200000,8,1200,0.005\n1798200015,9,0,0.5\n",
		"sep=;\r\nScheduler\r\n\r\nTime;Num Running;Num Waiting;GPU Cache Usage\r\n25.12.2026 12:00:00;8;1.200;0,005\r\n;;;\r\n25.12.2026 12:00:15;9;0;0,5\r\n",
		"\"Time\",\"Num Running\",\"Num Swapped\",\"Num Waiting\",\"GPU Cache Usage\"\n2026-12-25 12:00:15,9,0,0,50%\n2026-12-25 12:00:00,8,200,1 K,0.5%\n",
		"date\ttime\tRunning\tBacklog\tKV (%)\n2026-12-25\t12:00:00\t8\t1,200\t0.5\n2026-12-25\t12:00:15\t9\t0\t50\n",
		`Time,"vllm:num_requests_running{engine=""0""}","{__name__=""vllm:num_requests_waiting"", engine=""0""}",max(vllm:gpu_cache_usage_perc)` +
			"\n1798200000000,8,1200,0.005\n1798200015000,9,0,0.5\n",
	} {
		if got, want := outline(text), "0 f0 8 1200 0.005 -, 15 f0 9 0 0.5 -"; got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func answer(metric, values string) string {
	return `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{` + metric + `},"values":[` + values + `]}]}}`
}

func TestJoinsAndRefusals(t *testing.T) {
	const state = "Time,running\n12:00:00,1\n12:00:10,2\n"
	for want, texts := range map[string][]string{
		"0 f0 1 - - 50, 10 f0 2 - - 150":             {state, "Time,Generation Tokens/Sec\n11:59:55,10\n12:00:05,10\n12:00:15,10\n"},
		"0 f0 1 - - -, 0 f1 7 - - -, 10 f0 2 - - -":  {state, "Time,running\n12:00:00,7\n"},
		"0 f0 1 - - -, 10 f0 2 - - -, 20 f0 3 - - -": {state, "Time,running\n12:00:10,2\n12:00:20,3\n"},
		"0 a 1 - - -, 0 b 2 - - -":                   {"time,pod,running\n12:00:00,a,1\n12:00:00,b,2\n"},
		"0 f0 1 - - -, 0 f0-2 2 - - -":               {"time,Num Running 1,Num Running 2\n12:00:00,1,2\n"},
		"0 a:1 3 - - 0, 10 a:1 4 - - 70": {
			answer(`"__name__":"vllm:num_requests_running","instance":"a:1"`, `[1798200000,"3"],[1798200010,"4"]`),
			answer("", `[1798200000,"5"],[1798200010,"7"]`),
		},
		// The query's step is shorter than the scrapes'.
		"0 f0 1 - - 2, 10 f0 1 - - 3, 20 f0 1 - - 4, 30 f0 1 - - 5, 40 f0 1 - - 6": {
			"time,running,generation_tokens_total\n12:00:00,1,2\n12:00:10,1,2\n12:00:20,1,4\n12:00:30,1,4\n12:00:40,1,6\n",
		},
		`not understood: ["Fans"]; to use one, give --column`: {"time,running,Fans\n12:00:00,1,2\n"},
		"0 f0 1 - - -":               {"Time,Num Running,Num Swapped\n12:00:00,1,0\n"},
		"0 f0 1 - - -, 0 f0 2 - - -": {"time,model_name,running\n12:00:00,a,1\n12:00:00,b,2\n"},
		`line 3: it has the time of an earlier row, and another "Zone"`:   {"time,Zone,running\n12:00:00,a,1\n12:00:00,b,2\n"},
		"3 rows have the time of another, and other numbers: it may hold": {"time,gpu,running\n12:00:00,0,1\n12:00:01,0,1\n12:00:02,0,1\n12:00:00,1,7\n12:00:01,1,7\n12:00:02,1,7\n"},
		"the first of each time is used":                                  {"time,running,generation_tokens_total\n12:00:00,1,1\n12:00:00,2,2\n12:00:01,1,3\n12:00:01,2,4\n12:00:02,1,5\n12:00:02,2,6\n"},
		"its times have no zone":                                          {"Zoneless\ntime,running\n2026-12-25 12:00:00,1\n"},
		"export those too":                                                {"Time,Generation Tokens/Sec\n12:00:00,5\n"},
		"line 2: 03/04/2021 could":                                        {"time,running\n03/04/2021 10:00:00,1\n"},
		"with Formatted data off":                                         {"time,running,generation_tokens_total\n12:00:00,1,1.2 K\n"},
		"not a whole answer":                                              {answer("", "")[:70]},
		"no table":                                                        {"Fri, 25 Dec 2026 14:05:46 +0000\nvllm:num_requests_running{a=\"1\",time=\"2\"} 1\n"},
	} {
		if got := outline(texts...); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", texts, got, want)
		}
	}
}

func TestAZoneInTheCellsOrTheHeadingIsUsed(t *testing.T) {
	for _, text := range []string{"time_utc,running\n2026-12-25 12:00:00,1\n", "time,running\n2026-12-25 13:00:00 CET,1\n", "time,running\n2026-12-25T07:00:00-05:00,1\n"} {
		columns, _, err := readCSV(bufio.NewReader(strings.NewReader(text)), File{Modified: noon.In(time.FixedZone("", 3600)), Warn: func(w string) { t.Error(w) }})
		if err != nil || columns[0].unpack()[0].at != time.Duration(noon.UnixNano()) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzTables(f *testing.F) {
	f.Add("Time;running;kv;gen_throughput\n12:00:00;1;5,5%;1 K\n", answer(`"__name__":"vllm:generation_tokens_total"`, `[1798200000,"3"]`))
	f.Fuzz(func(_ *testing.T, a, b string) { outline(a, b) })
}

func TestPointsComeBackAsTheyWent(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 1)), []point(nil)
	for range 1000 {
		value := []float64{random.Float64(), -0.125, float64(random.Int64()), float64(random.IntN(99)), 0.1234}[random.IntN(5)]
		points = append(points, point{time.Duration(random.Int64N(4e18)), value})
	}
	if packed := pack(points); !slices.Equal(packed.unpack(), points) {
		t.Error("they differ")
	}
}

func TestATableThatIsTooLargeIsRefusedUnread(t *testing.T) {
	content := bufio.NewReader(strings.NewReader("time,running\n12:00:00,1\n"))
	if err := new(Set).Add(content, File{Size: Largest + 1}); !errors.Is(err, errTooLarge) {
		t.Error(err)
	}
}

func TestWhatOtherProductsExport(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"bench.csv": {"time,inference_extension_flow_control_queue_size|a,inference_extension_flow_control_queue_size|b,running\n12:00:00,40,2,8\n", "bench.csv vLLM 8, epp llm-d 42"},
		"upper.csv": {"TIME,INFERENCE_EXTENSION_FLOW_CONTROL_QUEUE_SIZE|A,RUNNING\n12:00:00,40,8\n", "epp llm-d 40, upper.csv vLLM 8"},
		"Num Running Requests-data-2026-12-31 07_10_00.csv": {"Time,10.1.0.9:30000\n12:00:00,32\n", "10.1.0.9:30000 vLLM 32"},
	} {
		var set Set
		var got []string
		err := errors.Join(set.Add(bufio.NewReader(strings.NewReader(test.text)), File{Name: name, Modified: noon, Warn: func(string) {}}), set.Emit(func(f page.Fetch) error {
			r := dialect.Read(f)
			count := r.Gauges()[metrics.Running]
			for _, route := range r.Routes {
				count = route.Values[metrics.Waiting]
			}
			got = append(got, fmt.Sprint(r.Target, " ", r.Product, " ", count))
			return nil
		}))
		if err != nil || strings.Join(got, ", ") != test.want {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

// BenchmarkRead also reports the memory that a table holds, as a multiple of its text.
func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{30_000, 300_000} {
		csv, answer := []byte("time,running,waiting,kv_usage,generation_tokens_total\n"), []byte(`{"data":{"resultType":"matrix","result":[`)
		for i := range rows {
			csv = fmt.Appendf(csv, "%s,%d,0,0.%03d,%d\n", noon.Add(time.Duration(i)*time.Second).Format(time.DateTime), i%13, i%997, 251*i)
			if i%10_000 == 0 {
				answer = fmt.Appendf(answer, `{"metric":{"__name__":"vllm:num_requests_running","pod":"p%d"},"values":[[%d,"0"]`, i, noon.Unix()-1)
			}
			if answer = fmt.Appendf(answer, `,[%d,"%d"]`, noon.Unix()+int64(i%10_000), i%13); i%10_000 == 9999 {
				answer = append(answer, "]},"...)
			}
		}
		for name, text := range map[string][]byte{"csv": csv, "query_range": append(answer[:len(answer)-1], "]}}"...)} {
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					var set Set
					err := set.Add(bufio.NewReaderSize(bytes.NewReader(text), 64<<10), File{Modified: noon, Warn: func(string) {}})
					held := 0
					for _, c := range slices.Concat(slices.Collect(maps.Values(set.targets))...) {
						held += cap(c.bytes)
					}
					if err := errors.Join(err, set.Emit(func(page.Fetch) error { return nil })); err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(held)/float64(len(text)), "held/text")
				}
			})
		}
	}
}

func TestReferenceOfColumns(t *testing.T) {
	rows := [][]string{{"Meaning, for --column", "Headings that need none, in any case and spacing; so does a series' own name"}}
	for _, m := range meanings {
		first, others, _ := strings.Cut(m.names, " ")
		rows = append(rows, []string{"`" + first + "`", strings.ReplaceAll(others, " ", ", ")})
	}
	golden.Reference(t, "columns.md", "the table of `sources/internal/table`", "Columns of a table", golden.Table(rows))
}
