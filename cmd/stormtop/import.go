package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/sources/prom"
	"stormtop/sources/stamp"
)

// longestImport refuses a mistyped year before it becomes a day of queries.
// Limit: the span of one import. It is refused.
const longestImport = 31 * 24 * time.Hour

func newImport() *cobra.Command {
	var (
		prometheus                 fleetFlags
		hints                      hintFlags
		configPath, from, to, path string
	)
	cmd := &cobra.Command{
		Use:   "import --prometheus URL --from TIME [--to TIME] [-o FILE]",
		Short: "Make a recording from the samples that Prometheus kept",
		Long: `Import makes a recording of an incident that nobody recorded. Start some minutes
before the trouble, so that the diagnosis learns what is usual.

A time is a date and time, a time of day, or how long ago (2h). It is in UTC
unless it names a zone.`,
		Example: `  stormtop import --prometheus prometheus:9090 --from 2h -o incident.storm
  stormtop import --prometheus https://mimir.example.com/prometheus --tenant ml \
    --select '{namespace="llm"}' --from '2026-12-25 03:00' --to 04:30`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conf, err := loadConfig(configPath)
			if err = cmp.Or(err, hints.validate()); err != nil {
				return err
			}
			fleet, err := prometheus.open(conf)
			if err != nil {
				return err
			}
			job := importJob{fleet: fleet, hints: hints.Over(conf.Hints), log: cmd.ErrOrStderr()}
			if job.from, job.to, err = importSpan(from, to, time.Now().UTC()); err != nil {
				return err
			}
			return job.run(cmd.Context(), cmp.Or(path, output.RecordingName(job.from)))
		},
	}
	prometheus.register(cmd)
	hints.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&configPath, "config", "", "YAML `FILE` with the server, its credentials and hints")
	flags.StringVar(&from, "from", "", "the `TIME` at which to start")
	flags.StringVar(&to, "to", "now", "the `TIME` at which to end")
	flags.StringVarP(&path, "output", "o", "", "the `FILE` to write (default stormtop-TIME.storm)")
	return cmd
}

func importSpan(fromText, toText string, now time.Time) (from, to time.Time, err error) {
	if fromText == "" {
		return from, to, errors.New("say when to start, such as --from 2h or --from '2026-12-25 03:00'")
	}
	// A time of day is the latest one that has passed, and for --to the first after --from.
	if from, err = pastTime(fromText, now, now.Add(-12*time.Hour)); err != nil {
		return from, to, fmt.Errorf("--from: %w", err)
	}
	if to, err = pastTime(toText, now, from.Add(12*time.Hour)); err != nil {
		return from, to, fmt.Errorf("--to: %w", err)
	}
	if to.After(now) {
		to = now
	}
	switch {
	case from.After(now):
		err = fmt.Errorf("--from is in the future; it is now %s", now.Format(spanLayout))
	case !from.Before(to):
		err = errors.New("--to is not later than --from")
	case to.Sub(from) > longestImport:
		err = errors.New("an import covers at most 31 days; give a nearer --from or --to")
	}
	return from, to, err
}

const spanLayout = "2006-01-02 15:04:05 MST"

// pastTime reads a time, or how long ago: 2h, -2h, 2h ago or Grafana's now-2h.
func pastTime(text string, now, near time.Time) (time.Time, error) {
	relative := strings.ReplaceAll(strings.ToLower(text), " ", "")
	if relative == "now" {
		return now, nil
	}
	var ago longDuration
	if ago.Set(strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(relative, "now"), "-"), "ago")) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	return stamp.Parse(text, near)
}

// An importJob copies a span of a fleet's samples into a recording.
type importJob struct {
	fleet    *prom.Fleet
	from, to time.Time
	hints    metrics.Hints
	log      io.Writer

	scrapes int
	targets map[string]bool
	reached time.Time
	engine  bool
}

func (j *importJob) run(ctx context.Context, path string) error {
	out, err := output.Create(path)
	if err != nil {
		return err
	}
	j.targets = map[string]bool{}
	progress := importProgress{log: j.log}
	write := withHints(j.hints, out.Write)
	err = j.fleet.Read(ctx, j.from, j.to, func(f page.Fetch) error {
		if f.Target == "" {
			progress.clear()
			fmt.Fprintln(j.log, "stormtop: warning:", f.Note)
		} else {
			j.scrapes, j.targets[f.Target], j.reached = j.scrapes+1, true, f.Time
			j.engine = j.engine || len(dialect.Read(f).Servers) > 0
			progress.show(int(100 * f.Time.Sub(j.from).Seconds() / j.to.Sub(j.from).Seconds()))
		}
		return write(f)
	})
	progress.clear()
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if closeErr := out.Close(); closeErr != nil {
		return closeErr
	}
	span := j.from.UTC().Format(spanLayout) + " to " + j.to.UTC().Format(spanLayout)
	switch {
	case err != nil && j.scrapes > 0:
		return fmt.Errorf("%w; %s is incomplete and ends at %s", err, path, j.reached.UTC().Format(spanLayout))
	case err != nil:
		return err
	case j.scrapes == 0:
		return fmt.Errorf("%s has no samples of an engine from %s; check the times, --select and its retention", j.fleet.Name(), span)
	case !j.engine:
		fmt.Fprintln(j.log, "stormtop: warning: no engine answered in that time, so little can be diagnosed")
	}
	fmt.Fprintf(j.log, "Saved %s (scrapes: %d, targets: %d).\nView it: stormtop replay %s\n", span, j.scrapes, len(j.targets), path)
	return nil
}

// importProgress rewrites one line of a terminal, and is silent elsewhere.
type importProgress struct {
	log   io.Writer
	shown string
}

func (p *importProgress) show(percent int) { p.write(fmt.Sprintf("Importing: %d%%", percent)) }

func (p *importProgress) clear() { p.write("") }

func (p *importProgress) write(line string) {
	if line == p.shown {
		return
	}
	p.shown = line
	if file, ok := p.log.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(file, "\r\x1b[K", line)
	}
}
