package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stormtop/recipes"
	"stormtop/sources/output"
	"stormtop/ui"
)

var reportFormats = []string{"text", "md", "html", "json", "jsonl"}

func newReport() *cobra.Command {
	var (
		file fileFlags
		out  reportFlags
	)
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Tell the story of a recorded incident",
		Long: `Report tells each incident in FILE: the baseline, the trigger, when it tipped, what
sustained it, how it ended, what it cost, what would have prevented it, and what
the data could not show. With --format jsonl it writes a line for every scrape.

FILE is a recording, a scrape log, a log of vLLM or SGLang, an access log, a CSV
export, an answer of Prometheus's query_range, a saved page, the output of a curl
loop, a folder of those, or - for standard input. Several make one timeline.`,
		Example: `  stormtop report incident.storm
  stormtop report incident.storm -o retro.html
  kubectl logs --timestamps POD | stormtop report -
  stormtop report /var/lib/stormtop --from 02:30 --to 04:00 --format md
  stormtop report incident.storm --format jsonl | jq -r .verdict | uniq -c`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			format, err := reportFormat(out.format, out.output)
			if err != nil {
				return err
			}
			return out.write(cmd, func(w io.Writer) error {
				if format == "jsonl" {
					return file.each(cmd.Context(), args, nil, ui.Timeline(w))
				}
				story, err := file.story(cmd.Context(), args, out.zone())
				if err != nil {
					return err
				}
				return ui.WriteStory(w, story, format)
			})
		},
	}
	file.register(cmd)
	file.registerSpan(cmd)
	out.register(cmd, reportFormats)
	return cmd
}

// reportFlags say how and where a report is written.
type reportFlags struct {
	format, output string
	local          bool
}

func (r *reportFlags) register(cmd *cobra.Command, formats []string) {
	cmd.Flags().StringVar(&r.format, "format", "", "one of "+strings.Join(formats, ", ")+" (default: as -o's name ends, or text)")
	cmd.Flags().StringVarP(&r.output, "output", "o", "", "write to `FILE` instead of standard output")
	cmd.Flags().BoolVar(&r.local, "local", false, "show local time instead of UTC, except in JSON")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

func (r *reportFlags) zone() *time.Location {
	if r.local {
		return time.Local
	}
	return time.UTC
}

func (r *reportFlags) write(cmd *cobra.Command, write func(io.Writer) error) error {
	if r.output == "" || r.output == "-" {
		return write(cmd.OutOrStdout())
	}
	return output.Replace(r.output, write)
}

func reportFormat(flag, path string) (string, error) {
	name := strings.ToLower(cmp.Or(flag, strings.TrimPrefix(filepath.Ext(path), ".")))
	name = cmp.Or(map[string]string{"txt": "text", "markdown": "md", "htm": "html", "ndjson": "jsonl"}[name], name)
	switch {
	case slices.Contains(reportFormats, name):
		return name, nil
	case flag == "":
		return "text", nil
	}
	return "", fmt.Errorf("there is no format %q; choose from %s", flag, strings.Join(reportFormats, ", "))
}

func (f *fileFlags) story(ctx context.Context, paths []string, zone *time.Location) (*recipes.Story, error) {
	// A story keeps little, so the collector would run every few megabytes. This block,
	// which is never touched, spaces it out at a fixed cost, where GOGC would multiply a fleet's heap.
	defer runtime.KeepAlive(make([]byte, 8<<20))
	var narrator recipes.Narrator
	f.pastOnly, f.warnings = true, nil
	err := f.each(ctx, paths, nil, func(s *recipes.Snapshot) error {
		narrator.Add(s)
		return nil
	})
	story := narrator.Story()
	story.Zone, story.Warnings = zone, f.warnings
	return story, err
}
