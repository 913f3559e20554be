package recipes

import (
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
)

// A moment is what the Now line must say at some second, and how the first command must end.
type moment struct {
	second       int
	now, command string
}

// The times are those at which the lab's truth leaves no doubt.
func TestARemedyIsFollowedToItsUndo(t *testing.T) {
	for path, moments := range map[string][]moment{
		"../testdata/remedies/one-bad-caller.storm": {
			{74, "refuse the resends of evals", "evals.[1-9].abort.abort_percent=100'"},
			{80, "wait", ""},
			{100, "working", ""},
			{165, "working", ""}, // the job is still there
			{191, "safe to undo", "evals.[1-9].abort.abort_percent='"},
		},
		"../testdata/remedies/cap-too-loose.storm": {
			{110, "wait", ""},
			{135, "not enough; refuse the resends of app", "app.[1-9].abort.abort_percent=100'"},
			{170, "working", ""},
			{215, "safe to undo", "app.[1-9].abort.abort_percent='"},
		},
		"../testdata/remedies/cap-hurts.storm": {
			{95, "hurts chat; refuse the resends of evals", "evals.[1-9].abort.abort_percent=100'"},
			{125, "hurts chat; undo: cap it at 16", "max_requests='"},
		},
		"../testdata/remedies/gpu-loop-remedy.storm": {{68, "refuse all resends", "refuse.resends=100'"}, {72, "wait", ""}, {85, "working", ""}},
		// In these no switch is on record, and refusals show the cap.
		"../cmd/stormtop/demo.storm":                              {{130, "cap it at", "use_retry=0'"}, {140, "wait", ""}, {168, "working", ""}, {185, "safe to undo", ""}},
		incidents + "/other-scales/remedied-leaky-loop.jsonl.zst": {{170, "wait", ""}, {280, "wait", ""}, {305, "working", ""}},
	} {
		c := watch(metrics.Hints{}, assemble(readingsOf(t, path)))
		checkWording(t, c)
		for _, s := range c {
			if len(moments) == 0 || s.Elapsed < time.Duration(moments[0].second)*time.Second {
				continue
			}
			e, want, command := s.Headline(), moments[0], ""
			if len(e.Actions) > 0 {
				command = e.Actions[0].Command
			}
			if !strings.Contains(e.Action, want.now) || !strings.HasSuffix(command, want.command) || want.command == "" && command != "" {
				t.Errorf("%s at %d s: %q, %q", path, want.second, e.Action, command)
			}
			moments = moments[1:]
		}
	}
}

func TestALimitThatWasThereBeforeIsNoRemedy(t *testing.T) {
	for _, name := range []string{"gateway-limit", "queue-cap", "loop-haproxy-timeout"} {
		watch(metrics.Hints{}, assemble(readingsOf(t, incidents+"/"+name+".jsonl.zst"))).never(t, "remedy-applied", "remedy-working")
	}
}
