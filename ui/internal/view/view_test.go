package view

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestShow(t *testing.T) {
	full := Look{Colour: true, Unicode: true}
	for _, c := range []struct {
		name string
		text Text
		look Look
		want string
	}{
		{"cut short", Plain.Text("abcdefghijk"), full, "abcdefg…"},
		{"exact fit", Plain.Text("abcdefgh"), full, "abcdefgh"},
		{"wide characters", Plain.Text("模型模型模型"), full, "模型模…"},
		{"escape sequence", Plain.Text("\x1b[2Ja\r"), full, "?[2Ja"},
		{"colour", Red.Strong().Text("a"), full, "\x1b[1;31ma\x1b[0m"},
		{"no colour keeps bold", Red.Strong().Text("a"), Look{Unicode: true}, "\x1b[1ma\x1b[m"},
		{"ASCII keeps widths", Plain.Text("─▶模x"), Look{}, "->??x"},
	} {
		if got := c.look.Show(c.text.Clip(Size{8, 1})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Each field overflows its room in both directions, in a letter of its own.
func TestFieldsNeverTouch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	field := regexp.MustCompile(`^(a*|b*|c*|d*|e*)…?$`)
	for range 2000 {
		var parts []Part
		for _, letter := range "abcde"[:1+random.IntN(5)] {
			line := Plain.Text(strings.Repeat(string(letter), random.IntN(30)))
			view := []View{line.Right, Stack(line, line, line, line).Left}[random.IntN(2)]
			parts = append(parts, []Part{Fill(view), Fixed(random.IntN(20), view), Whole(line)}[random.IntN(3)])
		}
		size := Size{1 + random.IntN(70), 1 + random.IntN(3)}
		got := Columns(size, parts...)
		if got.Width() > size.W || strings.Count(string(got), "\n") >= size.H {
			t.Fatalf("%v is exceeded by\n%s", size, got)
		}
		for text := range strings.SplitSeq(strings.ReplaceAll(string(got), "\n", "  "), "  ") {
			if !field.MatchString(strings.TrimSpace(text)) {
				t.Fatalf("fields touch in\n%s", got)
			}
		}
	}
}

func TestAColumnIsWholeOrLeftOut(t *testing.T) {
	if got := Columns(Size{10, 1}, Whole("wait"), Whole("49.0k/s"), Whole("x")); got != "wait" {
		t.Errorf("got %q", got)
	}
}

func TestRowsShareWhatIsLeft(t *testing.T) {
	tall := Text("a\na\na\na").Left
	if got := Rows(Size{1, 5}, Fill(tall), Line("-").If(false), Line("="), Fill(Text("b").Left)); got != "a\na\n=\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestWrapKeepsFlagsWhole(t *testing.T) {
	got := Wrap(27, "1. ", Plain, "Restart with --max-num-queued-reqs 32 now")
	if want := []Text{"1. Restart with", "   --max-num-queued-reqs 32", "   now"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
