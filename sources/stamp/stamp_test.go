package stamp

import (
	"errors"
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"
)

var (
	moment = time.Date(2026, 12, 25, 14, 5, 46, 0, time.UTC)
	near   = moment.Add(3 * time.Hour)
)

func TestSpellingsOfOneMoment(t *testing.T) {
	for _, text := range []string{
		"Fri Dec 25 14:05:46 UTC 2026", "FRI DEC 25 14:05:46 UTC 2026", "fri dec 25 15:05:46 cet 2026",
		"Fri Dec 25 02:05:46 PM UTC 2026", "Fri 25 Dec 2026 06:05:46 AM PST", "Fri 25 Dec 14:05:46 GMT 2026",
		"Sat 26 Dec 2026 01:05:46 AEDT", "Fri Dec 25 11:05:46 -03 2026", "Fri Dec 25 19:50:46 +0545 2026",
		"Friday, December 25, 2026 2:05:46\u202fPM", "25th December 2026 at 14:05:46", "Dec 25 14:05:46", "Dec 25 14:05:46 PM", "2026-12-25 19:35:46 +530",
		"Fri, 25 Dec 2026 09:05:46 -0500", "25/Dec/2026:14:05:46 +0000", "Fri Dec 25 2026 15:05:46 GMT+0100",
		"2026-12-25T14:05:46Z", "2026-12-25t19:35:46+05:30", "2026-12-25T14:05:46,000000000+00:00", "2026-12-25 14:05:46", "2026/12/25 14:05:46",
		"12/25/26 14:05:46", "25/12/2026 14:05:46", "25.12.2026 14:05:46", "14:05:46 2026-12-25", "14:05:46",
		"1798207546", "1798207546.000", "1798207546000", "1798207546000000000",
		"20261225T140546Z", "20261225-140546", "2026-12-25_14-05-46", "2026.12.25-14.05.46", "20261225140546", "20261225T150546+0100",
		"Fr 25. Dez 15:05:46 CET 2026", "ven. 25 déc. 2026 15:05:46 CET", "vie 25 dic 2026 15:05:46 CET", "Пт 25 дек 2026 17:05:46 MSK",
		"2026年 12月 25日 星期五 22:05:46 CST", "2026年12月25日 金曜日 23時05分46秒 JST", "2026. 12. 25. (금) 오후 11:05:46 KST",
		"=== Fri Dec 25 14:05:46 UTC 2026 ===", "# 7: Dec 25 14:05:46 2026", "[2026-12-25 14:05:46] scraping", "time: 1798207546",
	} {
		if s, err := Find(text, near); err != nil || !s.Time.Equal(moment) || s.Caveat != "" {
			t.Errorf("%q: got %s, %q, %v", text, s.Time.UTC(), s.Caveat, err)
		}
	}
}

func TestOtherMoments(t *testing.T) {
	for text, want := range map[string]string{
		"mar. 15 déc. 2026 10:00:00":      "2026-12-15T10:00:00Z", // a Tuesday, not March
		"Tue Mar  3 12:00:01 AM UTC 2026": "2026-03-03T00:00:01Z",
		"Tue Mar  3 12:00:01 PM UTC 2026": "2026-03-03T12:00:01Z",
		"00:00:02":                        "2026-12-26T00:00:02Z", // after midnight
		"05.04.2026 10:00":                "2026-04-05T10:00:00Z",
		"1798207546.25":                   "2026-12-25T14:05:46.25Z",
		"2026年  3月  4日 水曜日 09:00:00 JST":  "2026-03-04T00:00:00Z",
	} {
		if s, err := Find(text, near); err != nil || s.Time.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q: got %s, %v, want %s", text, s.Time.UTC(), err, want)
		}
	}
}

func TestNothingIsGuessedSilently(t *testing.T) {
	if _, err := Find("03/04/2026 10:00:00", near); !errors.Is(err, ErrAmbiguous) {
		t.Errorf("an ambiguous date gave %v", err)
	}
	if s, _ := Find("03/04/2026 10:00:00", time.Date(2026, 3, 4, 11, 0, 0, 0, time.UTC)); s.Time.Month() != time.March {
		t.Errorf("the file's own date did not settle the order: %s", s.Time)
	}
	for _, text := range []string{"Fri Dec 25 14:05:46 XYT 2026", "Cum 25 Ara 2026 17:05:46 +03"} {
		if s, err := Find(text, near); err != nil || s.Caveat == "" {
			t.Errorf("%q: got %s with no caveat, and %v", text, s.Time, err)
		}
	}
	for _, text := range []string{"2026-04-31 10:00:00", "25:00:00", "40/10/15 05:00", "localhost:8000", "10.0.0.1:8000", "page-000123.txt", "0.1798207546", ""} {
		if s, err := Find(text, near); err == nil {
			t.Errorf("%q: got %s", text, s.Time)
		}
	}
}

func TestTheLocalZoneSettlesAnAbbreviation(t *testing.T) {
	s, err := Find("Fri Dec 25 19:35:46 IST 2026", near.In(time.FixedZone("IST", 19800)))
	if err != nil || !s.Time.Equal(moment) || s.Caveat != "" {
		t.Errorf("got %s, %q, %v", s.Time.UTC(), s.Caveat, err)
	}
}

func TestWhatIsLeftOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"gpu1-20261225T140546Z-8000":          "gpu1-|-8000",
		"gpu1_1798207546":                     "gpu1_|",
		"2026-12-25T14:05:46+00:00-envoy":     "|-envoy",
		"vllm Fri Dec 25 14:05:46 UTC 2026 b": "vllm | b",
		"vllm-14:05:46":                       "vllm-|",
	} {
		if s, err := Find(name, near); err != nil || name[:s.Start]+"|"+name[s.End:] != want || !s.Time.Equal(moment) {
			t.Errorf("%q: got %+v, %v", name, s, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("Fri Dec 25 02:05:46 PM CET 2026")
	f.Add("a-20261225T140546.5+0100")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Find(text, near); err == nil && (s.Start > s.End || s.End > len(text)) {
			t.Errorf("found at %d to %d", s.Start, s.End)
		}
	})
}

func TestTheHourThatComesTwiceFollowsTheDateBefore(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	last := time.Date(2026, 10, 24, 23, 50, 0, 0, time.UTC).In(berlin)
	for range 14 {
		want := last.Add(10 * time.Minute)
		s, err := Find(want.Format(time.DateTime), last)
		if last = want; err != nil || !s.Time.Equal(want) {
			t.Errorf("%s was read as %s, %v", want, s.Time, err)
		}
	}
}

func TestAColumnReadsAsFindDoes(t *testing.T) {
	near := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	spellings := []func(time.Time) string{
		func(t time.Time) string { return fmt.Sprint(t.Unix()) }, func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) },
		func(t time.Time) string { return fmt.Sprintf("%.3f", float64(t.UnixMilli())/1e3) },
	}
	for _, layout := range []string{time.DateTime, time.RFC3339Nano, time.UnixDate, "02.01.2006 15:04:05,000", "1/2/2006 3:04:05 PM", "15:04", "2006-01-02T15:04:05-07:00"} {
		spellings = append(spellings, func(t time.Time) string { return t.Format(layout) })
	}
	for _, spell := range spellings {
		var column Column
		for i := range 300 {
			text := spell(near.Add(time.Duration(i) * 37_125 * time.Millisecond))
			got, _ := column.Read(text, near)
			if want, err := Find(text, near); err != nil || !got.Time.Equal(want.Time) {
				t.Fatalf("%s: %v, not %v (%v)", text, got.Time, want.Time, err)
			}
		}
	}
}
