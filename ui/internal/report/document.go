package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"stormtop/ui/internal/format"
)

// A document is a report in words, before it has a file format. Its strings are
// plain text without control characters; each format escapes them in its own way.
type document struct {
	Title  string
	Blocks []block
}

// A block is one of a heading, a paragraph, a list, a table and a chart.
type block struct {
	Heading    string
	Level      int
	Lead, Text string // a paragraph, after a few words in bold
	Items      []string
	Facts      []fact
	Steps      []step
	Rows       [][]string // the first is the header
	Shaded     bool       // its cells are outcomes
	Chart      *chart     // only HTML shows it
}

func (d *document) heading(level int, text string) {
	d.Blocks = append(d.Blocks, block{Heading: format.Clean(text), Level: level})
}

// paragraph joins the sentences that are not empty.
func (d *document) paragraph(lead string, sentences ...string) {
	if text := strings.Join(strings.Fields(format.Clean(strings.Join(sentences, " "))), " "); text != "" {
		d.Blocks = append(d.Blocks, block{Lead: lead, Text: text})
	}
}

func (d *document) list(items []string) {
	if len(items) > 0 {
		d.Blocks = append(d.Blocks, block{Items: mapped(items, format.Clean)})
	}
}

func (d *document) facts(all []fact) {
	d.Blocks = append(d.Blocks, block{Facts: mapped(all, func(f fact) fact { return fact{f.Label, format.Clean(f.Text)} })})
}

func (d *document) steps(all []step) {
	if len(all) > 0 {
		d.Blocks = append(d.Blocks, block{Steps: mapped(all, func(s step) step { return step{format.Clean(s.Text), format.Clean(s.Command), format.Clean(s.Undo)} })})
	}
}

func (d *document) table(rows [][]string) {
	if len(rows) > 1 {
		d.Blocks = append(d.Blocks, block{Rows: mapped(rows, func(row []string) []string { return mapped(row, format.Clean) })})
	}
}

// mapped never returns nil, so an empty list is [] in JSON.
func mapped[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func (d *document) write(w io.Writer, as string) error {
	switch as {
	case "md":
		return d.writeMarkdown(w)
	case "html":
		return d.writeHTML(w)
	}
	return d.writeText(w)
}

func (d *document) writeText(w io.Writer) error {
	var out strings.Builder
	underlined := func(text, mark string) {
		fmt.Fprintf(&out, "%s\n%s\n", text, strings.Repeat(mark, min(textWidth, utf8.RuneCountInString(text))))
	}
	underlined(d.Title, "=")
	for _, b := range d.Blocks {
		if b.Chart != nil {
			continue
		}
		out.WriteByte('\n')
		switch {
		case b.Level == 2:
			underlined(b.Heading, "-")
		case b.Level > 2:
			out.WriteString(b.Heading + ":\n")
		case b.Lead != "":
			wrap(&out, "", b.Lead+": "+b.Text, "  ")
		case b.Text != "":
			wrap(&out, "", b.Text, "")
		}
		for _, f := range b.Facts { // unwrapped, so that each pastes as one line
			fmt.Fprintf(&out, "%-5s %s\n", f.Label+":", f.Text)
		}
		for _, item := range b.Items {
			wrap(&out, "  - ", item, "    ")
		}
		for i, s := range b.Steps {
			wrap(&out, fmt.Sprintf("%3d. ", i+1), s.Text, "     ")
			if s.Command != "" {
				fmt.Fprintf(&out, "       %s\n     Undo:\n       %s\n", s.Command, s.Undo)
			}
		}
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, row := range b.Rows {
			fmt.Fprintln(columns, "  "+strings.Join(row, "\t"))
		}
		columns.Flush()
	}
	_, err := io.WriteString(w, out.String())
	return err
}

const textWidth = 80

// wrap starts the first line with first, and the others with indent.
func wrap(out *strings.Builder, first, text, indent string) {
	out.WriteString(first + strings.TrimPrefix(format.Wrap(text, indent), indent) + "\n")
}

func (d *document) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", markdown(d.Title))
	for _, b := range d.Blocks {
		if b.Chart != nil {
			continue
		}
		out.WriteByte('\n')
		switch {
		case b.Level > 0:
			fmt.Fprintf(&out, "%s %s\n", strings.Repeat("#", b.Level), markdown(b.Heading))
		case b.Lead != "":
			fmt.Fprintf(&out, "**%s.** %s\n", b.Lead, markdown(b.Text))
		case b.Text != "":
			out.WriteString(markdown(b.Text) + "\n")
		}
		for _, f := range b.Facts {
			fmt.Fprintf(&out, "- **%s:** %s\n", f.Label, markdown(f.Text))
		}
		for _, item := range b.Items {
			out.WriteString("- " + markdown(item) + "\n")
		}
		for i, s := range b.Steps {
			if fmt.Fprintf(&out, "%d. %s\n", i+1, markdown(s.Text)); s.Command != "" {
				fmt.Fprintf(&out, "    ```sh\n    %s\n    ```\n    Undo:\n    ```sh\n    %s\n    ```\n", s.Command, s.Undo)
			}
		}
		for i, row := range b.Rows {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(mapped(row, markdown), " | "))
			if i == 0 {
				out.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

var (
	// The first two alternatives look like markup but cannot be, and are left
	// readable: an underscore inside a word, and the ~ before an estimate.
	inlineMarkup = regexp.MustCompile(`[[:alnum:]]_[[:alnum:]]|(?:^|[ (])~\d|[\\*_~\[\]<>|&#$\x60]`)
	blockMarkup  = regexp.MustCompile(`^(\d*)([-+.)](?:[ -]|$))`)
	bareLinks    = strings.NewReplacer("://", `\://`, "www.", `www\.`)
)

// markdown escapes text for CommonMark with GitHub's extensions.
func markdown(text string) string {
	text = inlineMarkup.ReplaceAllStringFunc(strings.TrimSpace(text), func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
	return blockMarkup.ReplaceAllString(bareLinks.Replace(text), `$1\$2`)
}
