package ui

import (
	"regexp"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"stormtop/internal/golden"
)

func TestReferenceOfMetrics(t *testing.T) {
	recording := make(chan *prometheus.Desc, 1)
	NewExporter().recording.Describe(recording)
	descs := slices.Concat([]*prometheus.Desc{statusDesc, incidentDesc, verdictDesc, findingDesc, culpritDesc, sinceDesc, sourceDesc, engineDesc, <-recording, timeDesc, marginDesc},
		callerDescs[:], signalDescs("stormtop_", "pool"))
	for _, signal := range engineSignals {
		descs = append(descs, signalDescs("stormtop_engine_", "pool", "engine")[signal])
	}
	parts, rows := regexp.MustCompile(`fqName: "(\w+)", help: "(.*)", .*variableLabels: \{(.*)\}\}`), [][]string{{"Gauge, absent while unknown", "Labels", "Value"}}
	for _, desc := range descs {
		m := parts.FindStringSubmatch(desc.String())
		rows = append(rows, []string{"`" + m[1] + "`", m[3], m[2]})
	}
	golden.Reference(t, "metrics.md", "what `stormtop serve` exports", "Exported metrics", golden.Table(rows))
}
