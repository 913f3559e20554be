package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// version is set by the linker in a release.
var version string

// finishRoot adds what all commands share: a version, completions, and errors
// that say what to type instead.
func finishRoot(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version, "unknown")
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(stormtop completion bash)\n  stormtop completion fish | source"
		}
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
				}
				return nil
			}
		}
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		// A long flag typed with one dash is taken for a run of short ones.
		typed := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
		if name := nearestFlag(cmd, typed); name != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, name)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// nearestFlag borrows cobra's search for mistyped commands, which it does not offer for flags.
func nearestFlag(cmd *cobra.Command, typed string) string {
	var flags cobra.Command
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		flags.AddCommand(&cobra.Command{Use: f.Name, SuggestFor: strings.Split(f.Name, "-"), Hidden: f.Hidden, Run: func(*cobra.Command, []string) {}})
	})
	for distance := range min(3, len(typed)/2+1) {
		flags.SuggestionsMinimumDistance = distance
		if names := flags.SuggestionsFor(typed); len(names) > 0 {
			return names[0]
		}
	}
	return ""
}
