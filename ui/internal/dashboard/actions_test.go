package dashboard

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
)

func TestTheFirstCommandIsCopiedWhole(t *testing.T) {
	const command = "curl -fsSX POST 'http://127.0.0.1:18036/runtime_modify?upstream.use_retry=0'"
	snapshots := diagnose(roundsOf(t, "loop-envoy-timeout"))
	s := watching(t, snapshots[:30])
	s.typeKeys("y")
	s.expect("no command")

	s.feed(snapshots[30:])
	s.resize(50, 60)
	s.typeKeys("d")
	if screen := ansi.Strip(s.View()); !strings.Contains(strings.ReplaceAll(screen, "'\\\n'", ""), "\n"+command+"\n") {
		t.Errorf("the command cannot be pasted from:\n%s", screen)
	}
	s.resize(40, 10)
	var terminal strings.Builder
	s.terminal = &terminal
	synctest.Test(t, func(*testing.T) { // the notice's timer must not be waited for
		for _, cmd := range s.copyCommand()().(tea.BatchMsg) {
			cmd()
		}
	})
	if terminal.String() != ansi.SetSystemClipboard(command) || !strings.Contains(s.summary(), "\nCommand: "+command+"\n") {
		t.Errorf("sent %q, and on exit:\n%s", terminal.String(), s.summary())
	}
}

func TestWithNoCommandItCopiesLinesAndAsksForTheTimeout(t *testing.T) {
	var given metrics.Hints
	var terminal strings.Builder
	s := newSession(t, Options{Hint: func(h metrics.Hints) { given = h }})
	s.terminal = &terminal
	s.resize(120, 30)
	s.feed(diagnose(roundsOf(t, "workloads/gateway-loop"))[:100])
	s.expect("restart LiteLLM with cancel_on_disconnect", "T gives the callers' timeout")
	synctest.Test(t, func(*testing.T) {
		s.askForHints()
		for _, cmd := range append(s.prompt.submit("10, 3")().(tea.BatchMsg), s.copyCommand()().(tea.BatchMsg)...) {
			cmd()
		}
	})
	if lines := s.newFrame().headline.Lines; terminal.String() != ansi.SetSystemClipboard(lines) || !strings.Contains(lines, "general_settings") || given.ClientTimeout != 10*time.Second || given.ClientAttempts != 3 {
		t.Errorf("copied %q, and gave %+v", terminal.String(), given)
	}
	for _, text := range []string{"soon", "-5s", "10s many", "10s 3 4", "NaN"} {
		if hints, ok := parseHints(text); ok {
			t.Errorf("%q is read as %+v", text, hints)
		}
	}
}
