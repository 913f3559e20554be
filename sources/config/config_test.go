package config

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/sourcetest"
)

const sampleConfigPath = "../../docs/stormtop.yaml"

func TestSampleConfig(t *testing.T) {
	text, err := os.ReadFile(sampleConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	selfSigned(t, dir, "ca")
	selfSigned(t, dir, "client")
	t.Setenv("LITELLM_KEY", "key")
	for name, saved := range map[string]string{
		"as it is":   string(text),
		"by Notepad": "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"),
	} {
		config, err := Load(writeIn(t, dir, "stormtop.yaml", saved))
		if err != nil {
			t.Fatal(name, err)
		}
		want := metrics.Hints{ClientTimeout: time.Minute, ClientAttempts: 3, Slots: 256, Routes: map[string]string{"llm_cluster": "qwen3-8b"}}
		if config.Interval != time.Second || !reflect.DeepEqual(config.Hints, want) {
			t.Errorf("%s: interval %s, hints %+v", name, config.Interval, config.Hints)
		}
		targets, err := config.Targets(nil)
		if err != nil {
			t.Fatal(name, err)
		}
		var names []string
		for _, target := range targets {
			names = append(names, target.Name())
		}
		if !slices.Equal(names, []string{
			"http://localhost:8000", "https://gpu-2.example.com:8000#gpu-2", "http://localhost:4000#gateway", "http://lb.example.com:8404/stats;csv#lb",
		}) {
			t.Errorf("%s: targets %q", name, names)
		}
		if fleet, err := config.Fleet("", "", ""); err != nil || fleet == nil || config.prometheus.Tenant != "ml" || !strings.Contains(config.prometheus.Select, `namespace="llm"`) {
			t.Errorf("%s: fleet %+v, %v", name, fleet, err)
		}
	}
}

func TestConfigErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"interval: 1s\ntarget: []":                                           "line 2, column 1: this key is unknown",
		"targets:\n- url: a:1\n  tls_config:\n    cafile: x":                 "line 4, column 5: this key is unknown",
		"prometheus:\n  url: a:1\n  tennant: x":                              "line 3, column 3: this key is unknown",
		"interval: 1s\ninterval: 2s":                                         "line 2, column 1: this key is unknown or given twice",
		"hints:\n  client_timeout: 60":                                       "line 2, column 19: want a duration with its unit",
		"hints:\n  slots: -1":                                                "line 2, column 10: want a whole number",
		"hints:\n  slots: 1.024":                                             "line 2, column 10: want a whole number",
		"# nothing\n":                                                        "is empty",
		"interval: 1s\nhints:\u00a0{}":                                       "no-break spaces",
		"targets: a:1":                                                       "line 1, column 10: this key takes another kind",
		"targets:\n\t- a:1":                                                  "the file has tabs",
		"targets:\n- url: a:1\n  basic_auth: s3cret":                         "line 3, column 15: this key takes another kind",
		"targets:\n- url: a:1\n  bearer_token: *s3cret":                      "needs quotes",
		"targets:\n- url: a:1\n  proxy_url: http://u:s3cret%x@b:1":           "line 3, column 14: not a URL",
		"targets:\n- url: a:1\n  proxy_url: http://u:s3cret#1@b:1":           "line 3, column 14: not a URL",
		"targets:\n- url: a:1\n  basic_auth: {username: u, password:s3cret}": "line 3, column 29: this key is unknown",
		"targets:\n- url: a:1\n  basic_auth: {password: !!int s3cret}":       "line 3",
		"targets:\n- url: a:1\n  basic_auth: {password: !s3c!ret}":           "line 3",
		"targets:\n- url: a:1\n  bearer_token: {[s3cret]: 1}":                "line 3",
		"targets:\n- name: a":                                                "target 1: url is missing",
		"targets:\n- htp://u:s3cret@a:1":                                     "did you mean http://a:1?",
		"targets: [{name: a, url: 'a:1'}, {name: a, url: 'b:1'}]":            `two targets are named "a"`,
		"targets: [{url: 'a:1', bearer_token: x, basic_auth: {}}]":           "at most one of",
		"targets: [{url: 'a:1', bearer_token_env: STORMTOP_NOT_SET}]":        "is not set",
		"targets: [{url: 'a:1', tls_config: {ca_file: absent.crt}}]":         "absent.crt",
		"targets: ['localhost:8000', '127.0.0.1:8000/metrics']":              "given twice",
		"prometheus: {select: 'a=\"b\"'}":                                    "prometheus: url is missing",
		"interval: 1s\n---\ninterval: 2s":                                    "more than one YAML document",
		strings.Repeat("#", maxConfigBytes+1):                                "over 1 MiB",
	} {
		config, err := parse([]byte(text), t.TempDir())
		if err == nil {
			_, err = config.Targets(nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3c") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestConfigTakesYAML11(t *testing.T) {
	config, err := parse([]byte(`targets:
- 8000
- &first {url: "a:1", tls_config: {insecure_skip_verify: yes}, follow_redirects: off, basic_auth: {username: no, password: 0123}}
- <<: *first
  name: 7
`), "")
	if err != nil {
		t.Fatal(err)
	}
	last := config.targets[2]
	if access := last.Endpoint.Access; config.targets[0].Endpoint.URL != "8000" || last.Name != "7" || !access.TLSConfig.InsecureSkipVerify ||
		access.FollowRedirects || access.BasicAuth.Username != "no" || access.BasicAuth.Password != "0123" {
		t.Errorf("read %+v", config.targets)
	}
}

func TestConfigLendsCredentialsOnlyToTheSameServer(t *testing.T) {
	known, stranger := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage)), sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))
	t.Setenv(httpx.TokenVariable, "")
	entry := "{url: '" + known.URL + "', bearer_token: s3cret}"
	config, err := parse([]byte("targets: ["+entry+"]\nprometheus: "+entry), "")
	if err != nil {
		t.Fatal(err)
	}
	for server, want := range map[*sourcetest.Server]string{known: "Bearer s3cret", stranger: ""} {
		target, _ := config.Target(server.HostPort() + "/other")
		target.Fetch(t.Context())
		fleet, _ := config.Fleet(server.HostPort(), "", "")
		_ = fleet.Check(t.Context(), 0)
		asked := server.Asked()
		if len(asked) != 2 || asked[0].Header.Get("Authorization") != want || asked[1].Header.Get("Authorization") != want {
			t.Errorf("want two requests with %q, got %v", want, asked)
		}
	}
}

func FuzzConfig(f *testing.F) {
	sample, _ := os.ReadFile(sampleConfigPath)
	f.Add(sample)
	f.Add([]byte("targets: [~, 8000]\nprometheus:\nhints: {slots: }"))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := parse(text, "")
		if err != nil {
			return
		}
		if config.Interval < 0 || config.Hints.ClientTimeout < 0 || config.Hints.Slots < 0 {
			t.Errorf("took a negative number: %+v", config)
		}
		for _, entry := range config.targets {
			if _, err := httpx.ParseAddress(entry.Endpoint.URL); err != nil {
				t.Errorf("took a bad address: %v", err)
			}
		}
	})
}
