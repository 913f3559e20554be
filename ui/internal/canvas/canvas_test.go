package canvas

import (
	"slices"
	"testing"
)

var full = Look{Colour: true, Unicode: true}

func TestRender(t *testing.T) {
	for _, c := range []struct {
		name string
		line Line
		look Look
		want string
	}{
		{"cut short", Plain.Text("abcdefghijk"), full, "abcdefg…"},
		{"exact fit", Plain.Text("abcdefgh"), full, "abcdefgh"},
		{"wide characters", Plain.Text("模型模型模型"), full, "模型模…"},
		{"escape sequence", Plain.Text("\x1b[2Ja\r"), full, "?[2Ja"},
		{"one style over spaces", Red.Text("a").Add(Plain, " ").Add(Red, "b"), full, "\x1b[31ma b\x1b[0m"},
		{"attribute ends", (Red | Bold).Text("a").Add(Red, "b"), full, "\x1b[1;31ma\x1b[0;31mb\x1b[0m"},
		{"reverse ends before a space", Reverse.Text("a").Add(Plain, " b"), full, "\x1b[7ma\x1b[0m b"},
		{"no colour", (Red | Bold).Text("a").Add(Green, "b"), Look{Unicode: true}, "\x1b[1ma\x1b[0mb"},
		{"ASCII keeps widths", Plain.Text("─▶模x"), Look{}, "->??x"},
	} {
		box := New(8, 1)
		box.Put(0, 0, c.line)
		if got := box.Render(c.look); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDrawingStaysInItsBox(t *testing.T) {
	window := New(5, 3)
	inner := window.Sub(1, 1, 3, 1)
	for y := -2; y < 4; y++ {
		inner.Put(-2, y, Plain.Text("abcdefgh"))
	}
	if got, want := window.Render(full), "\n cd…\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrapKeepsFlagsWhole(t *testing.T) {
	var got []string
	for _, line := range Wrap(27, Plain.Text("1. "), Plain, "Restart with --max-num-queued-reqs 32 now") {
		got = append(got, line.String())
	}
	if want := []string{"1. Restart with", "   --max-num-queued-reqs 32", "   now"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
