// Package config reads the user's file of targets, credentials and hints.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/prom"
	"stormtop/sources/scrape"
)

// A Config is the user's file of targets, credentials and hints. Its zero value
// is no file.
type Config struct {
	Interval time.Duration // zero if not given
	Hints    metrics.Hints
	Log      Log

	targets    []targetEntry
	prometheus prometheusEntry
}

const maxConfigBytes = 1 << 20

// Load reads a configuration file. Paths in it are relative to its directory.
func Load(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return Config{}, err
	}
	c, err := parse(text, filepath.Dir(path))
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parse(text []byte, dir string) (Config, error) {
	if len(text) > maxConfigBytes {
		return Config{}, errors.New("over 1 MiB, so not a configuration file")
	}
	file, err := decode(text)
	if err != nil {
		return Config{}, err
	}
	for i := range file.Targets {
		entry := &file.Targets[i]
		if err := entry.Endpoint.Settle(dir); err != nil {
			return Config{}, fmt.Errorf("target %d: %w", i+1, err)
		}
		if entry.Name != "" && slices.ContainsFunc(file.Targets[:i], func(t targetEntry) bool { return t.Name == entry.Name }) {
			return Config{}, fmt.Errorf("two targets are named %q", entry.Name)
		}
	}
	if !reflect.ValueOf(file.Prometheus).IsZero() {
		if err := file.Prometheus.Endpoint.Settle(dir); err != nil {
			return Config{}, fmt.Errorf("prometheus: %w", err)
		}
	}
	if path := file.Log.Path; path != "" && path != "-" && !filepath.IsAbs(path) {
		file.Log.Path = filepath.Join(dir, path)
	}
	return Config{
		Interval: time.Duration(file.Interval),
		Hints: metrics.Hints{
			ClientTimeout:  time.Duration(file.Hints.ClientTimeout),
			ClientAttempts: int(file.Hints.ClientAttempts),
			Slots:          int(file.Hints.Slots),
			Routes:         file.Routes,
		},
		Log:        file.Log,
		targets:    file.Targets,
		prometheus: file.Prometheus,
	}, nil
}

// OnlyFleet reports whether the file names a Prometheus and no target.
func (c Config) OnlyFleet() bool { return len(c.targets) == 0 && c.prometheus.Endpoint.URL != "" }

// Target returns the target with that name in the file, or else the one at that
// address, with the file's credentials for its server if there are any.
func (c Config) Target(nameOrAddress string) (*scrape.Target, error) {
	entry, err := c.entry(nameOrAddress)
	if err != nil {
		return nil, err
	}
	return entry.open()
}

func (c Config) entry(nameOrAddress string) (targetEntry, error) {
	if i := slices.IndexFunc(c.targets, func(t targetEntry) bool { return t.Name != "" && t.Name == nameOrAddress }); i >= 0 {
		return c.targets[i], nil
	}
	u, err := httpx.ParseAddress(nameOrAddress)
	if err != nil {
		return targetEntry{}, err
	}
	entry := targetEntry{Endpoint: httpx.At("")}
	if i := slices.IndexFunc(c.targets, func(t targetEntry) bool { return t.Endpoint.Serves(u) }); i >= 0 {
		entry.Endpoint = c.targets[i].Endpoint
	}
	entry.Endpoint.URL = nameOrAddress
	return entry, nil
}

// Targets is like [Config.Target] for several. Given none, it returns all that
// the file has.
func (c Config) Targets(namesOrAddresses []string) ([]*scrape.Target, error) {
	entries := c.targets
	if len(namesOrAddresses) > 0 {
		entries = nil
	}
	for _, name := range namesOrAddresses {
		entry, err := c.entry(name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	var targets []*scrape.Target
	for _, entry := range entries {
		entry.Endpoint.AmongOthers = len(entries) > 1
		target, err := entry.open()
		if err != nil {
			return nil, err
		}
		if twin := slices.IndexFunc(targets, target.Duplicates); twin >= 0 {
			return nil, fmt.Errorf("%s is given twice and would be counted twice; if the two differ only after the ?, name them in a --config file", targets[twin].Name())
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (t targetEntry) open() (*scrape.Target, error) { return scrape.Open(t.Endpoint, t.Name) }

// Fleet returns the fleet that a Prometheus scrapes, or nil if neither the
// arguments nor the file name one. An empty argument takes the file's value.
// The file's credentials and tenant go only to the file's server.
func (c Config) Fleet(address, selector, tenant string) (*prom.Fleet, error) {
	entry := c.prometheus
	if address != "" {
		u, err := httpx.ParseAddress(address)
		if err != nil {
			return nil, err
		}
		if !entry.Endpoint.Serves(u) {
			entry = prometheusEntry{Endpoint: httpx.At(address)}
		}
		entry.Endpoint.URL = address
	}
	if entry.Endpoint.URL == "" {
		return nil, nil
	}
	return prom.Open(entry.Endpoint, cmp.Or(selector, entry.Select), cmp.Or(tenant, entry.Tenant))
}
