package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stormtop/internal/golden"
	"stormtop/metrics"
)

func TestReferenceOfCommands(t *testing.T) {
	var text strings.Builder
	root := newRoot()
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		if !cmd.Runnable() {
			continue
		}
		rows, shared := [][]string{{"Flag", "Means", "Default"}}, []string(nil)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if same := root.Flags().Lookup(f.Name); cmd != root && same != nil && same.Usage == f.Usage {
				shared = append(shared, "--"+f.Name)
				return
			}
			value, usage := pflag.UnquoteUsage(f)
			names, preset := "--"+f.Name+" "+value, f.DefValue
			if f.Shorthand != "" {
				names = "-" + f.Shorthand + "`, `" + names
			}
			if slices.Contains([]string{"false", "0", "0s", "[]"}, preset) {
				preset = ""
			}
			rows = append(rows, []string{"`" + strings.TrimSpace(names) + "`", usage, preset})
		})
		fmt.Fprintf(&text, "\n## %s\n\n```\n%s\n\n%s\n```\n", cmd.UseLine(), cmd.Long, cmd.Example)
		if len(rows) > 1 {
			text.WriteString("\n" + golden.Table(rows))
		}
		if shared != nil {
			text.WriteString(golden.Prose("\nAs for the dashboard: " + strings.Join(shared, ", ") + ".\n"))
		}
	}
	golden.Reference(t, "commands.md", "`stormtop help`", "Commands and flags", text.String())
}

func TestReferenceOfJSON(t *testing.T) {
	t.Parallel()
	paragraphs := strings.Split(strings.TrimSpace(jsonFields), "\n\n")
	text := paragraphs[0] + "\n"
	for _, paragraph := range paragraphs[1:] {
		lines, rows := strings.Split(paragraph, "\n"), [][]string{{"Keys", "Hold"}}
		for _, line := range lines[1:] {
			keys, meaning, _ := strings.Cut(line, "\t")
			rows = append(rows, []string{"`" + strings.ReplaceAll(keys, ", ", "`, `") + "`", meaning})
		}
		text += "\n## " + golden.Prose(lines[0]) + "\n\n" + golden.Table(rows)
	}
	golden.Reference(t, "json.md", "`stormtop help json`", "JSON", text)

	described := regexp.MustCompile(`\w+`).FindAllString(printed(t, "help", "json"), -1)
	for i := range metrics.NoSignals() {
		described = append(described, metrics.Signal(i).Info().Key)
	}
	written, ofRange := surface{}, strings.NewReplacer("_low", "", "_high", "")
	written.addOutputs(t)
	written.addExporter(t)
	for name := range written {
		// The inside of a probe's arm is the experiment's own record.
		if key := ofRange.Replace(name[strings.LastIndex(name, ".")+1:]); strings.HasPrefix(name, "json ") && !strings.HasPrefix(name, "json probe ") && !slices.Contains(described, key) {
			t.Errorf("%s is not in json_fields.txt", name)
		}
	}
}

// eachSource visits the program's files, by their paths from the root.
func eachSource(t *testing.T, visit func(name string, file *ast.File)) {
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ParseComments)
		if err == nil {
			visit(name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// eachConstant visits the constants of a file that have values, with the comment above each.
func eachConstant(file *ast.File, visit func(name, value, doc string)) {
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
			for _, spec := range group.Specs {
				s := spec.(*ast.ValueSpec)
				doc := s.Doc
				if !group.Lparen.IsValid() {
					doc = group.Doc
				}
				if len(s.Values) > 0 {
					visit(s.Names[0].Name, types.ExprString(s.Values[0]), strings.Join(strings.Fields(doc.Text()), " "))
				}
			}
		}
	}
}

// A constant is listed if its comment ends in "Limit: what it bounds. What happens past it."
func TestReferenceOfLimits(t *testing.T) {
	limits, thresholds := [][]string{{"Of", "Limit", "Past it"}}, [][]string{{"Name", "Value", "Reason"}}
	eachSource(t, func(file string, syntax *ast.File) {
		eachConstant(syntax, func(name, value, doc string) {
			if _, limit, found := strings.Cut(doc, "Limit: "); found {
				what, past, _ := strings.Cut(limit, ". ")
				limits = append(limits, []string{strings.ToUpper(what[:1]) + what[1:], spell(t, value), strings.TrimSuffix(past, ".")})
			} else if path.Dir(file) == "internal/tuning" {
				thresholds = append(thresholds, []string{name, value, cmp.Or(doc, "As above.")})
			}
		})
	})
	golden.Reference(t, "limits.md", "the program's constants", "Limits and thresholds", golden.Table(limits)+"\n"+golden.Table(thresholds))
}

func spell(t *testing.T, expression string) string {
	plain := strings.NewReplacer("time.Second", "1", "time.Minute", "60", "time.Hour", "3600").Replace(expression)
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, plain)
	if err != nil {
		t.Fatal(err)
	}
	switch n, _ := constant.Int64Val(result.Value); {
	case plain != expression:
		return regexp.MustCompile(`([hm])(0m)?0s$`).ReplaceAllString((time.Duration(n) * time.Second).String(), "$1")
	case !strings.Contains(expression, "<<"):
		return fmt.Sprint(n)
	case n >= 1<<20:
		return fmt.Sprint(float64(n)/(1<<20), " MiB")
	default:
		return fmt.Sprint(n>>10, " KiB")
	}
}

func TestReferenceOfFileFormats(t *testing.T) {
	var text string
	eachSource(t, func(name string, file *ast.File) {
		if name == "sources/internal/recording/doc.go" || name == "sources/internal/scrapelog/doc.go" {
			printer := comment.Printer{HeadingLevel: 2, HeadingID: func(*comment.Heading) string { return "" }}
			_, specification, _ := strings.Cut(file.Doc.Text(), "\n\n")
			text += string(printer.Markdown(new(comment.Parser).Parse(specification))) + "\n"
		}
	})
	golden.Reference(t, "formats.md", "the comments of the packages `recording` and `scrapelog`", "File formats", text)
}

// Every link between the pages leads to a file, and to a heading in it.
func TestLinksOfTheManual(t *testing.T) {
	pages, _ := fs.Glob(os.DirFS("../.."), "docs/*.md")
	link, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w #\n-]`)
	for _, page := range append(pages, "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "testdata/lab/README.md") {
		text, _ := os.ReadFile("../../" + page)
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target, err := text, error(nil)
			if m[1] != "" {
				_, err = os.Stat(path.Join("../..", path.Dir(page), m[1]))
				target, _ = os.ReadFile(path.Join("../..", path.Dir(page), m[1]))
			}
			if headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-"); err != nil || m[2] != "" && !strings.Contains(headings, "#-"+m[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, m[0])
			}
		}
	}
}
