package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"stormtop/sources/config"
	"stormtop/sources/gpu"
	"stormtop/sources/scrape"

	"github.com/spf13/cobra"
)

const (
	defaultInterval  = time.Second
	defaultHistory   = 10 * time.Minute
	shortestInterval = 100 * time.Millisecond
)

// usualAddresses are tried when no target is given. Tests replace them.
var usualAddresses = scrape.UsualAddresses()

// liveFlags say what to watch, for every command that watches.
type liveFlags struct {
	hints    hintFlags
	interval time.Duration
	noGPU    bool
	config   string

	logPath   onePath
	log       logFlags
	noCallers bool

	prometheus fleetFlags
	history    time.Duration
	kube       kubeFlags

	command *cobra.Command
}

func (l *liveFlags) register(cmd *cobra.Command) {
	l.command = cmd
	l.hints.register(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&l.interval, "interval", 0, "time between scrapes (default 1s; 5s for many pods; or Prometheus's own)")
	flags.BoolVar(&l.noGPU, "no-gpu", false, "do not read this machine's GPUs")
	flags.StringVar(&l.config, "config", "", "YAML `FILE` of targets, credentials and hints")
	flags.Var(&l.logPath, "log", "follow this `FILE`: an access log to see the callers, or the log of an engine that has no metrics; - is standard input")
	l.log.register(cmd)
	flags.BoolVar(&l.noCallers, "no-callers", false, "do not look for callers in this machine's logs or sockets")
	l.prometheus.register(cmd)
	l.kube.register(cmd)
	flags.DurationVar(&l.history, "history", defaultHistory, "how much of the past to load from Prometheus or a log")
}

// open prepares to watch a cluster, a Prometheus or the targets in args, or else those of
// the configuration file, or else whatever answers on this machine.
func (l *liveFlags) open(ctx context.Context, args []string) (*session, error) {
	if err := l.hints.validate(); err != nil {
		return nil, err
	}
	conf, err := loadConfig(l.config)
	if err != nil {
		return nil, err
	}
	interval := cmp.Or(l.interval, conf.Interval, defaultInterval)
	if interval < shortestInterval {
		return nil, fmt.Errorf("the interval must be at least %s", shortestInterval)
	}
	if l.history < 0 || l.history > longestImport {
		return nil, errors.New("--history must be between 0 and 31 days")
	}
	s := newSession(nil, interval, l.hints.Over(conf.Hints))
	switch {
	case l.kube.given():
		err = l.openCluster(ctx, s, conf, args)
	case l.prometheus.given() || len(args) == 0 && conf.OnlyFleet():
		s.fleet, err = l.openFleet(ctx, conf, args)
	default:
		s.pages, err = l.openPages(ctx, conf, args)
	}
	if err == nil {
		err = l.openCallers(s, conf)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (l *liveFlags) openFleet(ctx context.Context, conf config.Config, args []string) (*fleetWatch, error) {
	if len(args) > 0 {
		return nil, errors.New("watch either addresses or a Prometheus, not both; --select picks among its targets")
	}
	fleet, err := l.prometheus.open(conf)
	if err != nil {
		return nil, err
	}
	return &fleetWatch{fleet, l.history, cmp.Or(l.interval, conf.Interval)}, fleet.Check(ctx, l.history)
}

func (l *liveFlags) openPages(ctx context.Context, conf config.Config, args []string) ([]scrape.Source, error) {
	targets, err := l.targets(ctx, conf, args)
	if err != nil {
		return nil, err
	}
	var pages []scrape.Source
	for _, target := range targets {
		pages = append(pages, target)
	}
	if !l.noGPU {
		if gpus := gpu.Local(); gpus != nil {
			pages = append(pages, gpus)
		}
	}
	return pages, nil
}

func loadConfig(path string) (config.Config, error) {
	if path == "" {
		return config.Config{}, nil
	}
	return config.Load(path)
}

func (l *liveFlags) targets(ctx context.Context, conf config.Config, args []string) ([]*scrape.Target, error) {
	for _, arg := range args {
		// A relative path also reads as a host and a path.
		if _, err := conf.Target(arg); err != nil || strings.Contains(arg, "/") && isFile(arg) {
			return nil, l.suggest(arg, err)
		}
	}
	targets, err := conf.Targets(args)
	if err != nil || len(targets) > 0 {
		return targets, err
	}
	targets, declined := scrape.Discover(ctx, usualAddresses)
	if len(targets) > 0 || l.logPath != "" {
		return targets, nil
	}
	lines := []string{"no engine or proxy answers on this machine's usual ports."}
	for _, reason := range declined {
		lines = append(lines, "  "+reason)
	}
	lines = append(lines,
		fmt.Sprintf("Say where it is:          %s HOST:PORT", l.commandPath()),
		fmt.Sprintf("Or look in Kubernetes:    %s --kube", l.commandPath()),
		"Or see a recorded storm:  stormtop demo")
	return nil, errors.New(strings.Join(lines, "\n"))
}

// suggest improves the error for an argument that was not meant as an address.
func (l *liveFlags) suggest(arg string, err error) error {
	if isFile(arg) {
		if strings.HasSuffix(arg, ".yaml") || strings.HasSuffix(arg, ".yml") {
			return fmt.Errorf("%q is a file, not an address; did you mean --config %[1]s?", arg)
		}
		return fmt.Errorf("%q is a file, not an address; to view it, run stormtop replay %[1]s", arg)
	}
	if l.command != nil && !l.command.HasParent() {
		l.command.SuggestionsMinimumDistance = 2
		if commands := l.command.SuggestionsFor(arg); len(commands) > 0 {
			return fmt.Errorf("%q is neither a command nor an address; did you mean stormtop %s?", arg, commands[0])
		}
	}
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (l *liveFlags) commandPath() string {
	if l.command == nil {
		return "stormtop"
	}
	return l.command.CommandPath()
}
