package scrape

import (
	"strings"
	"testing"
)

func TestTargetNames(t *testing.T) {
	for address, want := range map[string]string{
		"8000":                                  "http://localhost:8000",
		":8000/metrics":                         "http://localhost:8000/metrics",
		"GPU-1:8000\r":                          "http://gpu-1:8000",
		"http:8000":                             "http://http:8000",
		"HTTPS://gpu-1/v1/":                     "https://gpu-1",
		"[::1]:8000":                            "http://[::1]:8000",
		"10.0.0.12:8000":                        "http://10.0.0.12:8000",
		"http://10.0.0.12/metrics":              "http://10.0.0.12/metrics",
		"lb:8404/stats;csv":                     "http://lb:8404/stats;csv",
		"admin:s3cret@gpu-1:8000":               "http://gpu-1:8000",
		"https://a:s3@cret@gpu-1/m?key=s3cret":  "https://gpu-1/m",
		"http://gpu-1:8000/metrics#key=s3cret":  "http://gpu-1:8000/metrics",
		"http://gpu-1:8080/metrics?model=small": "http://gpu-1:8080/metrics?model=small",
	} {
		if got := mustTarget(t, address).Name(); got != want {
			t.Errorf("%q is named %s, want %s", address, got, want)
		}
	}
}

func TestMistypedAddressesGetASuggestion(t *testing.T) {
	for address, want := range map[string]string{
		"localhost":                   "did you mean localhost:8000?",
		"10.0.0.12":                   "did you mean 10.0.0.12:8000?",
		"localhost;8000":              "did you mean localhost:8000?",
		"localhost.8000/metrics":      "did you mean localhost:8000/metrics?",
		"localhost/8000":              "did you mean localhost:8000?",
		"127.0.0.1.8000":              "did you mean 127.0.0.1:8000?",
		"gpu-1::8000":                 "did you mean gpu-1:8000?",
		"htp://gpu-1:8000":            "did you mean http://gpu-1:8000?",
		"http:/gpu-1:8000":            "did you mean http://gpu-1:8000?",
		"https//a:s3cret@gpu-1":       "did you mean https://gpu-1?",
		"gpu-1:80000":                 "between 1 and 65535",
		"gpu-1:8OOO?key=s3cret":       "write host:port",
		"http://a:1/s3cret@gpu-1:800": "percent-encode",
		"":                            "write host:port",
	} {
		_, err := targetAt(address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q", address, err, want)
		}
	}
}

func FuzzAddressHidesItsPassword(f *testing.F) {
	f.Add("http://", "", "gpu-1:8000")
	f.Add("htp:/", "/?#", "gpu-1;8000")
	f.Add("", "@", "[::1]:8000/v1")
	f.Fuzz(func(t *testing.T, before, inside, after string) {
		const password = "s3cret"
		if strings.Contains(strings.ToLower(before+" "+inside+" "+after), "s3") || strings.Contains(after, "%") {
			return
		}
		var shown string
		if target, err := targetAt(before + "user:" + password + inside + "@" + after); err != nil {
			shown = err.Error()
		} else {
			shown = target.Name()
		}
		if strings.Contains(shown, password) {
			t.Errorf("shows the password: %s", shown)
		}
	})
}
