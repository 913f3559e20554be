package dialect

import (
	"slices"
	"strings"
	"testing"

	"stormtop/internal/golden"
)

func TestReferenceOfProducts(t *testing.T) {
	rows, unread := [][]string{{"Product", "Its page", "Cannot be seen", "Checked against"}}, [][]string{{"Series", "Why such a page is declined"}}
	for _, p := range Products {
		rows = append(rows, []string{strings.TrimSuffix(p.Name+", "+p.Variant, ", "), p.Page, p.Unseen, p.Checked})
	}
	for _, d := range dialects {
		switch d.(type) {
		case health, accessLog, switchesPage: // our own pages
			continue
		}
		if !strings.HasSuffix(d.name(), "(log)") && !slices.ContainsFunc(Products, func(p Product) bool { return strings.HasPrefix(d.name(), p.Name) }) {
			t.Errorf("%s has no row", d.name())
		}
	}
	for _, d := range declined {
		unread = append(unread, []string{"`" + d.prefix + "*`", d.reason})
	}
	golden.Reference(t, "products.md", "what `stormtop inspect` prints", "Products", golden.Table(rows)+"\n"+golden.Table(unread))
}
