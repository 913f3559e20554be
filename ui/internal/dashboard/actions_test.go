package dashboard

import (
	"strings"
	"testing"
	"testing/synctest"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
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
