package sources

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v2"

	"stormtop/metrics"
)

// A Config is the user's file of targets, credentials and hints. Its zero value
// is no file.
type Config struct {
	Interval time.Duration // zero if not given
	Hints    metrics.Hints

	targets    []targetEntry
	prometheus prometheusEntry
}

// configFile is the YAML form of a Config.
type configFile struct {
	Interval duration `yaml:"interval"`
	Hints    struct {
		ClientTimeout  duration `yaml:"client_timeout"`
		ClientAttempts uint16   `yaml:"client_attempts"`
		Slots          uint16   `yaml:"slots"`
	} `yaml:"hints"`
	Routes     map[string]string `yaml:"routes"`
	Targets    []targetEntry     `yaml:"targets"`
	Prometheus prometheusEntry   `yaml:"prometheus"`
}

type targetEntry struct {
	Name     string   `yaml:"name"`
	Endpoint endpoint `yaml:",inline"`
}

// UnmarshalYAML also takes a bare address.
func (t *targetEntry) UnmarshalYAML(unmarshal func(any) error) error {
	t.Endpoint = openEndpoint("")
	if unmarshal(&t.Endpoint.URL) == nil {
		return nil
	}
	type plain targetEntry
	return unmarshal((*plain)(t))
}

type prometheusEntry struct {
	Select   string   `yaml:"select"`
	Tenant   string   `yaml:"tenant"`
	Endpoint endpoint `yaml:",inline"`
}

func (p *prometheusEntry) UnmarshalYAML(unmarshal func(any) error) error {
	type plain prometheusEntry
	p.Endpoint.Access = config.DefaultHTTPClientConfig
	return unmarshal((*plain)(p))
}

// A duration needs its unit: YAML would read a bare 60 as nanoseconds.
type duration time.Duration

func (d *duration) UnmarshalYAML(unmarshal func(any) error) error {
	var text string
	if err := unmarshal(&text); err != nil {
		return err
	}
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || parsed < 0 {
		// Only the decoder's own errors carry a line number, so provoke one.
		return cmp.Or(unmarshal(new([]model.Duration)), errors.New("not a duration"))
	}
	*d = duration(parsed)
	return nil
}

const maxConfigBytes = 1 << 20

// LoadConfig reads a configuration file. Paths in it are relative to its directory.
func LoadConfig(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return Config{}, err
	}
	c, err := parseConfig(text, filepath.Dir(path))
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parseConfig(text []byte, dir string) (Config, error) {
	if len(text) > maxConfigBytes {
		return Config{}, errors.New("over 1 MiB, so not a configuration file")
	}
	var file configFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return Config{}, yamlError(err)
	}
	if more := any(nil); !errors.Is(decoder.Decode(&more), io.EOF) && more != nil {
		return Config{}, errors.New("holds more than one YAML document; remove the --- between them")
	}
	for i := range file.Targets {
		entry := &file.Targets[i]
		if err := entry.Endpoint.settle(dir); err != nil {
			return Config{}, fmt.Errorf("target %d: %w", i+1, err)
		}
		if entry.Name != "" && slices.ContainsFunc(file.Targets[:i], func(t targetEntry) bool { return t.Name == entry.Name }) {
			return Config{}, fmt.Errorf("two targets are named %q", entry.Name)
		}
	}
	if !reflect.ValueOf(file.Prometheus).IsZero() {
		if err := file.Prometheus.Endpoint.settle(dir); err != nil {
			return Config{}, fmt.Errorf("prometheus: %w", err)
		}
	}
	return Config{
		Interval: time.Duration(file.Interval),
		Hints: metrics.Hints{
			ClientTimeout:  time.Duration(file.Hints.ClientTimeout),
			ClientAttempts: int(file.Hints.ClientAttempts),
			Slots:          int(file.Hints.Slots),
			Routes:         file.Routes,
		},
		targets:    file.Targets,
		prometheus: file.Prometheus,
	}, nil
}

// settle checks an endpoint from a file, and resolves its paths against dir.
func (e *endpoint) settle(dir string) error {
	if e.URL == "" {
		return errors.New("url is missing")
	}
	if _, err := parseAddress(e.URL); err != nil {
		return err
	}
	if err := e.Access.Validate(); err != nil {
		return err
	}
	if e.TokenEnv != "" && (e.Access.Authorization != nil || e.Access.BasicAuth != nil || e.Access.OAuth2 != nil) {
		return errors.New("bearer_token_env cannot be combined with other credentials")
	}
	e.Access.SetDirectory(dir)
	return nil
}

// yamlWording rewrites the decoder's errors, which name Go types and quote
// values that may be secret.
var yamlWording = []struct {
	pattern *regexp.Regexp
	plain   string
}{
	{regexp.MustCompile(`field (.*) not found in type .*`), `unknown key "$1"`},
	{regexp.MustCompile(`field (.*) already set in type .*`), `"$1" is given twice`},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into \[\]model.Duration`), "want a duration with its unit, such as 60s"},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into u?int\d*`), "want a whole number, 0 to 65535"},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into bool`), "want true or false"},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into \[\].*`), "want a list, with a dash before each item"},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into (string|config.Secret)`), "want one value"},
	{regexp.MustCompile(`(?s)cannot unmarshal .*`), "want lines of key: value"},
	{regexp.MustCompile(`found character that cannot start any token`), "a tab or a stray symbol; indent with spaces and quote odd values"},
	{regexp.MustCompile(`(?s)unknown anchor .*`), "a value that starts with * needs quotes"},
}

func yamlError(err error) error {
	messages := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeError, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = typeError.Errors[:min(3, len(typeError.Errors))]
	}
	for i := range messages {
		for _, w := range yamlWording {
			messages[i] = w.pattern.ReplaceAllString(messages[i], w.plain)
		}
	}
	return errors.New(strings.Join(messages, "; "))
}

// OnlyFleet reports whether the file names a Prometheus and no target.
func (c Config) OnlyFleet() bool { return len(c.targets) == 0 && c.prometheus.Endpoint.URL != "" }

// Target returns the target with that name in the file, or else the one at that
// address, with the file's credentials for its server if there are any.
func (c Config) Target(nameOrAddress string) (*Target, error) {
	if i := slices.IndexFunc(c.targets, func(t targetEntry) bool { return t.Name != "" && t.Name == nameOrAddress }); i >= 0 {
		return c.targets[i].open()
	}
	u, err := parseAddress(nameOrAddress)
	if err != nil {
		return nil, err
	}
	entry := targetEntry{Endpoint: openEndpoint("")}
	if i := slices.IndexFunc(c.targets, func(t targetEntry) bool { return t.Endpoint.serves(u) }); i >= 0 {
		entry.Endpoint = c.targets[i].Endpoint
	}
	entry.Endpoint.URL = nameOrAddress
	return entry.open()
}

// Targets is like [Config.Target] for several. Given none, it returns all that
// the file has.
func (c Config) Targets(namesOrAddresses []string) ([]*Target, error) {
	var targets []*Target
	for i := range cmp.Or(len(namesOrAddresses), len(c.targets)) {
		var target *Target
		var err error
		if len(namesOrAddresses) > 0 {
			target, err = c.Target(namesOrAddresses[i])
		} else {
			target, err = c.targets[i].open()
		}
		if err != nil {
			return nil, err
		}
		if twin := slices.IndexFunc(targets, target.duplicates); twin >= 0 {
			return nil, fmt.Errorf("%s is given twice and would be counted twice; if the two differ only after the ?, name them in a --config file", targets[twin].name)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (t targetEntry) open() (*Target, error) {
	u, client, err := t.Endpoint.connect()
	if err != nil {
		return nil, err
	}
	return newTarget(u, t.Name, client), nil
}

// serves reports whether u is on the endpoint's server.
func (e endpoint) serves(u *url.URL) bool {
	own, err := parseAddress(e.URL)
	return err == nil && origin(own) == origin(u)
}
