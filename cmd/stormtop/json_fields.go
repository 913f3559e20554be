package main

import (
	_ "embed"

	"github.com/spf13/cobra"

	"stormtop/ui"
)

// jsonFields is a paragraph for each object: its name, and then keys and their meaning with a tab between.
//
//go:embed json_fields.txt
var jsonFields string

// newJSONTopic has nothing to run, which makes it a topic of help.
func newJSONTopic() *cobra.Command {
	topic := &cobra.Command{Use: "json", Short: "The fields of every JSON output"}
	topic.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = ui.WriteFields(cmd.OutOrStdout(), jsonFields) }) // help has no way to fail
	return topic
}
