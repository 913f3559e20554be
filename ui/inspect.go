package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"stormtop/metrics"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// WriteInspection says what each page is, what it shows and which diagnoses it allows.
func WriteInspection(w io.Writer, readings []metrics.Reading, asJSON bool, about func(product string) []string) error {
	var text strings.Builder
	for i, r := range readings {
		if asJSON {
			if err := json.NewEncoder(&text).Encode(inspect(r)); err != nil {
				return err
			}
			continue
		}
		if i > 0 {
			text.WriteString("\n")
		}
		describePage(&text, r)
		for _, paragraph := range about(r.Product) {
			text.WriteString("\n" + format.Wrap(paragraph, "") + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// An inspection is the JSON form. Fields may be added, never changed.
type inspection struct {
	Target  string  `json:"target"`
	Product *string `json:"product"`
	Problem string  `json:"problem,omitempty"`
	engineGauges
	Engines  []inspectedEngine `json:"engines"`
	Routes   []string          `json:"routes"`
	GPUs     []string          `json:"gpus"`
	Possible []string          `json:"possible"`
	Needs    map[string]string `json:"needs"`
}

type inspectedEngine struct {
	Model string `json:"model"`
	Name  string `json:"name,omitempty"`
	engineGauges
}

type engineGauges struct {
	Running *float64 `json:"running"`
	Waiting *float64 `json:"waiting"`
	KVUsage *float64 `json:"kv_usage"`
}

func gaugesOf(v metrics.Values) engineGauges {
	orNull := func(role metrics.Role) *float64 {
		if !metrics.Known(v[role]) {
			return nil
		}
		return &v[role]
	}
	return engineGauges{orNull(metrics.Running), orNull(metrics.Waiting), orNull(metrics.KVUsage)}
}

func inspect(r metrics.Reading) inspection {
	in := inspection{
		Target: format.Clean(r.Target), Problem: format.Clean(r.Problem.Detail), engineGauges: gaugesOf(r.Gauges()),
		Engines: []inspectedEngine{}, Routes: []string{}, GPUs: []string{}, Possible: []string{}, Needs: map[string]string{},
	}
	if r.Product == "" {
		return in
	}
	in.Product = &r.Product
	for _, s := range r.Servers {
		in.Engines = append(in.Engines, inspectedEngine{format.Clean(s.Model), format.Clean(s.Name), gaugesOf(s.Values)})
	}
	for _, route := range r.Routes {
		in.Routes = append(in.Routes, format.Clean(route.Name))
	}
	for _, gpu := range r.GPUs {
		in.GPUs = append(in.GPUs, format.Clean(gpu.Name))
	}
	for _, p := range words.Manual() {
		if missing := p.Missing(&r); missing == "" {
			in.Possible = append(in.Possible, p.ID)
		} else {
			in.Needs[p.ID] = missing
		}
	}
	return in
}

func describePage(text *strings.Builder, r metrics.Reading) {
	if r.Product == "" {
		fmt.Fprintf(text, "%s cannot be used: %s\n", format.Clean(r.Target), format.Clean(r.Problem.Detail))
		return
	}
	fmt.Fprintf(text, "%s is %s.\n\n", format.Clean(r.Target), r.Product)
	table := tabwriter.NewWriter(text, 0, 0, 3, ' ', 0)
	row := func(name string, cells ...string) {
		fmt.Fprintf(table, "  %s\t%s\n", format.Clean(name), strings.Join(cells, "\t"))
	}
	switch {
	case len(r.Servers) > 0:
		row("model", "running", "waiting", "KV")
		for _, s := range r.Servers {
			name := cmp.Or(s.Model, "(not named)")
			if s.Name != "" {
				name += " on " + s.Name
			}
			row(name, format.Count(s.Values[metrics.Running]), format.Count(s.Values[metrics.Waiting]), format.Share(s.Values[metrics.KVUsage]))
		}
	case len(r.Routes) > 0:
		row("route", "calls", "attempts", "answered 2xx", "in flight", "waiting")
		for _, route := range r.Routes {
			count := func(role metrics.Role) string { return format.Count(route.Values[role]) }
			row(route.Name, count(metrics.Calls), count(metrics.Attempts), count(metrics.Successes), count(metrics.InFlight), count(metrics.Waiting))
		}
	case len(r.GPUs) > 0:
		row("GPU", "busy")
		for _, gpu := range r.GPUs {
			row(gpu.Index+" "+gpu.Name, format.Share(gpu.Utilisation))
		}
	default:
		fmt.Fprintln(table, "  It shows no count of calls yet.")
	}
	table.Flush()
	if len(r.Servers) == 0 {
		text.WriteString("\nEvery diagnosis needs an engine's page too: stormtop ENGINE_URL THIS_URL\n")
		return
	}
	describeDiagnoses(text, &r)
}

// describeDiagnoses groups diagnoses by what they lack.
func describeDiagnoses(text *strings.Builder, r *metrics.Reading) {
	needs, byNeed := []string{""}, map[string][]string{}
	for _, entry := range words.Manual() {
		missing := entry.Missing(r)
		if missing != "" && byNeed[missing] == nil {
			needs = append(needs, missing)
		}
		byNeed[missing] = append(byNeed[missing], entry.ID)
	}
	for _, need := range needs {
		heading := "With " + need + ":"
		if need == "" {
			heading = "This page is enough for:"
		}
		fmt.Fprintf(text, "\n%s\n%s\n", format.Wrap(heading, ""), format.Wrap(strings.Join(byNeed[need], ", "), "  "))
	}
}
