package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"stormtop/recipes/words"
	"stormtop/ui"
)

func newRecipes() *cobra.Command {
	manual := words.Manual()
	var ids []string
	for _, entry := range manual {
		ids = append(ids, entry.ID)
	}
	return &cobra.Command{
		Use:   "recipes [ID]",
		Short: "Explain each diagnosis: when it fires, what can fool it, what to do",
		Example: `  stormtop recipes
  stormtop recipes metastable-loop`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ids,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return ui.WriteManualIndex(cmd.OutOrStdout(), manual)
			}
			for _, entry := range manual {
				if strings.EqualFold(entry.ID, args[0]) {
					return ui.WriteManualEntry(cmd.OutOrStdout(), entry)
				}
			}
			return fmt.Errorf("no diagnosis is called %q; there are %s", args[0], strings.Join(ids, ", "))
		},
	}
}
