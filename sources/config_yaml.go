package sources

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"go.yaml.in/yaml/v2"
)

// configFile is the YAML form of a Config.
type configFile struct {
	Interval duration `yaml:"interval"`
	Hints    struct {
		ClientTimeout  duration    `yaml:"client_timeout"`
		ClientAttempts wholeNumber `yaml:"client_attempts"`
		Slots          wholeNumber `yaml:"slots"`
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
		return unmarshal(new([]duration)) // fails, and only the decoder's own errors have a line number
	}
	*d = duration(parsed)
	return nil
}

// A wholeNumber refuses a fraction, which YAML would cut off.
type wholeNumber int

func (n *wholeNumber) UnmarshalYAML(unmarshal func(any) error) error {
	var text string
	if err := unmarshal(&text); err != nil {
		return err
	}
	parsed, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return unmarshal(new([]wholeNumber)) // as for a duration
	}
	*n = wholeNumber(parsed)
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
	{regexp.MustCompile(`(?s)cannot unmarshal .* into \[\]sources.duration`), "want a duration with its unit, such as 60s"},
	{regexp.MustCompile(`(?s)cannot unmarshal .* into \[\]sources.wholeNumber`), "want a whole number"},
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
