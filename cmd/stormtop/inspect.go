package main

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
	"stormtop/ui"
)

func newInspect() *cobra.Command {
	var (
		config string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "inspect URL|FILE...",
		Short: "Say what a metrics page is, and which diagnoses it allows",
		Long: `Inspect reads one page and says what it is, what it shows now, which diagnoses
it allows, and what the others need. Given a recording, it reads the last good
page of each target. It exits with 3 if no page can be used.`,
		Example: `  stormtop inspect localhost:8000
  curl -s localhost:8000/metrics | stormtop inspect -
  stormtop inspect page.txt --json | jq .waiting`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			readings, err := readPages(cmd.Context(), args, config)
			if err != nil {
				return err
			}
			if err := ui.WriteInspection(cmd.OutOrStdout(), readings, asJSON, aboutProduct); err != nil {
				return err
			}
			if !slices.ContainsFunc(readings, func(r metrics.Reading) bool { return r.Product != "" }) {
				return exitCode(3)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&config, "config", "", "YAML `FILE` of targets and credentials")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each page")
	return cmd
}

// readPages takes an argument as a file if there is one of that name, or if it could not be an address.
func readPages(ctx context.Context, args []string, configPath string) ([]metrics.Reading, error) {
	source := args[0]
	_, statErr := os.Stat(source)
	_, portErr := strconv.Atoi(source)
	if len(args) > 1 || statErr == nil || source == "-" || configPath == "" && portErr != nil && !strings.Contains(source, ":") {
		return lastPages(ctx, args)
	}
	conf, err := loadConfig(configPath)
	if err != nil {
		return nil, err
	}
	target, err := conf.Target(source)
	if err != nil {
		return nil, err
	}
	return []metrics.Reading{dialect.Read(target.Fetch(ctx))}, ctx.Err()
}

// lastPages gives each target's last good page, or its last problem if it had none.
func lastPages(ctx context.Context, paths []string) (readings []metrics.Reading, err error) {
	places := map[string]int{}
	err = new(fileFlags).fetches(ctx, paths, func(f page.Fetch) error {
		switch at, known := places[f.Target]; {
		case dialect.Read(f).Target == "":
		case !known:
			places[f.Target], readings = len(readings), append(readings, dialect.Read(f))
		case f.Problem.Kind == "" || readings[at].Product == "":
			readings[at] = dialect.Read(f)
		}
		return nil
	})
	if len(readings) == 1 && !strings.Contains(readings[0].Target, ":") && len(paths) == 1 && paths[0] != "-" {
		readings[0].Target = paths[0] // a saved page has no address
	}
	return readings, err
}

// aboutProduct says how far each variant of a product can be trusted.
func aboutProduct(name string) (paragraphs []string) {
	for _, p := range dialect.Products {
		if p.Name == name {
			paragraphs = append(paragraphs, say.Join(name+say.Sentence(", %s", p.Variant)+".", say.Sentence("Not seen: %s.", p.Unseen), "Checked against: "+p.Checked+"."))
		}
	}
	return paragraphs
}
