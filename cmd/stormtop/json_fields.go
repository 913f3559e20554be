package main

import (
	_ "embed"
	"strings"

	"github.com/spf13/cobra"
)

// jsonFields is a paragraph for each object: its name, and then keys and their meaning with a tab between.
//
//go:embed json_fields.txt
var jsonFields string

// newJSONTopic has nothing to run, which makes it a topic of help.
func newJSONTopic() *cobra.Command {
	return &cobra.Command{Use: "json", Short: "The fields of every JSON output", Long: strings.ReplaceAll(jsonFields, "\t", "\n    ")}
}
