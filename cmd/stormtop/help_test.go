package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// execute runs a command line in this process and returns its standard output.
func execute(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetErr(t.Output())
	root.SetArgs(args)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	invocation := regexp.MustCompile(`(?m)(?:^\s*|[|(]\s*)stormtop\b([^|#)>&\n]*)`)
	for _, cmd := range append([]*cobra.Command{newRoot()}, newRoot().Commands()...) {
		if cmd.Hidden || cmd.IsAdditionalHelpTopicCommand() {
			continue
		}
		help, err := execute(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if err != nil || cmd.Short == "" || !strings.Contains(help, "Examples:") || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s --help lacks a summary or an example (%v):\n%s", cmd.CommandPath(), err, help)
		}
		for _, example := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
			named, args, err := newRoot().Find(shellWords(example[1]))
			if err == nil {
				err = named.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("example %q: %v", example[0], err)
			}
		}
	}
}

func shellWords(line string) []string {
	words := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(line, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `'"`)
	}
	return words
}

func TestMistakesGetASuggestion(t *testing.T) {
	for line, want := range map[string]string{
		"report x --fromat md": "did you mean --format?",
		"report x -format md":  "did you mean --format?",
		"check --timeout 8s":   "did you mean --client-timeout?",
		"check --intervall 2s": "did you mean --interval?",
		"check --zebra":        "see stormtop check --help",
		"check --for 15":       "missing unit",
		"report":               "usage: stormtop report FILE",
	} {
		if _, err := execute(t, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestVersionAndCompletions(t *testing.T) {
	for line, want := range map[string]string{
		"--version":                      "stormtop version ",
		"__complete report x --format j": "jsonl",
	} {
		if out, err := execute(t, strings.Fields(line)...); err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %q, %v; want %q", line, out, err, want)
		}
	}
}
