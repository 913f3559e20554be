package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"go.yaml.in/yaml/v4"

	"stormtop/sources/internal/httpx"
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
	Log        Log               `yaml:"log"`
}

// A Log is an access log, and how to read it.
type Log struct {
	Path   string `yaml:"path"`
	Format string `yaml:"format"`
	Caller string `yaml:"caller"`
}

type targetEntry struct {
	Name     string         `yaml:"name"`
	Endpoint httpx.Endpoint `yaml:",inline"`
}

// UnmarshalYAML also takes a bare address.
func (t *targetEntry) UnmarshalYAML(unmarshal func(any) error) error {
	t.Endpoint = httpx.At("")
	if unmarshal(&t.Endpoint.URL) == nil {
		return nil
	}
	type plain targetEntry
	return unmarshal((*plain)(t))
}

type prometheusEntry struct {
	Select   string         `yaml:"select"`
	Tenant   string         `yaml:"tenant"`
	Endpoint httpx.Endpoint `yaml:",inline"`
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
		return errors.New("want a duration with its unit, such as 60s")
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
		return errors.New("want a whole number")
	}
	*n = wholeNumber(parsed)
	return nil
}

func decode(text []byte) (file configFile, err error) {
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithV2Defaults(), yaml.WithKnownFields(), yaml.WithUniqueKeys())
	if err != nil {
		return file, err
	}
	switch err := loader.Load(&file); {
	case errors.Is(err, io.EOF):
		return file, errors.New("the file is empty")
	case err != nil && bytes.ContainsAny(text, "\t\u00a0"):
		return file, fmt.Errorf("%w (the file has tabs or no-break spaces, with which YAML cannot be indented)", withoutValues(err))
	case err != nil:
		return file, withoutValues(err)
	}
	if more := any(nil); !errors.Is(loader.Load(&more), io.EOF) && more != nil {
		return file, errors.New("holds more than one YAML document; remove the --- between them")
	}
	return file, nil
}

// withoutValues gives an error's place instead of the text there. In a file
// that is wrong, a password can stand anywhere, even where a key should.
func withoutValues(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errors.New("it is not YAML")
	}
	cause := load.Message
	_, badURL := errors.AsType[*url.Error](load)
	switch word, _, _ := strings.Cut(cause, " "); {
	case badURL:
		cause = "not a URL; percent-encode any / ? # % in a password"
	case load.Stage == yaml.ComposerStage:
		cause = "a value that starts with * needs quotes"
	case word == "field" || word == "mapping" && load.Stage == yaml.ConstructorStage:
		cause = "this key is unknown or given twice"
	case word == "cannot" || strings.Contains(cause, "cannot construct"):
		cause = "this key takes another kind of value"
	}
	return fmt.Errorf("line %d, column %d: %s", load.Mark.Line, load.Mark.Column, cause)
}
