// Package ui shows diagnoses: on the dashboard, in reports and as Prometheus
// metrics. It formats what recipes computed and computes nothing itself.
package ui

import (
	"io"

	"stormtop/recipes"
	"stormtop/ui/internal/report"
)

// Timeline returns a function that writes each snapshot to w as a line of JSON.
func Timeline(w io.Writer) func(*recipes.Snapshot) error {
	var line []byte
	return func(s *recipes.Snapshot) error {
		line = report.AppendLine(line[:0], s)
		_, err := w.Write(line)
		return err
	}
}
