package record

import "fmt"

// Overlapped and speculative decoding can count a few tokens past an answer's limit.
const overshoot = 16

// Unaccounted says why a trial cannot be used, or returns "" if the client's
// view of every attempt agrees with the meter's.
func (m Meter) Unaccounted(arm Arm, trial Trial) string {
	if trial.Problem != "" {
		return trial.Problem
	}
	for _, attempt := range trial.Attempts {
		if reason := m.disagreement(arm, attempt); reason != "" {
			return reason
		}
	}
	return ""
}

func (m Meter) disagreement(arm Arm, a Attempt) string {
	mayFail := arm.Fault == Deadline || arm.Fault.Injected()
	answered := a.Completed != 0 || a.Visible.Chunks+a.Reasoning.Chunks > 0
	sent := a.Forwarded
	if !arm.Fault.Injected() {
		sent = max(sent, 1)
	}
	switch {
	case a.Error != "" && !mayFail && a.Abandoned != 0 && a.Work.Total() > 0:
		return "a long answer failed, so if a timeout cut it short, lower --answer-tokens: " + a.Error
	case a.Error != "" && !mayFail:
		return "the request failed: " + a.Error
	case a.Work.Requests == 0 && (answered || !mayFail):
		return m.blindSpot()
	case m == Metrics && a.Work.Requests != sent:
		return fmt.Sprintf("the engine started %d requests for %d sent: it has other traffic, or a gateway repeats requests; --journal tells them apart", a.Work.Requests, sent)
	case m == Metrics && a.Work.Total() > a.Work.Requests*(arm.Tokens+overshoot):
		return "the engine generated more tokens than were asked for: it has other traffic; --journal counts under load"
	case m != OpenRouter && a.Work.Total() < a.Visible.Chunks/2:
		return "the engine counted far fewer tokens than the client received"
	case arm.Fault == Abandon && a.Abandoned == 0:
		return "the answer ended before the point of abandonment"
	}
	return ""
}

func (m Meter) blindSpot() string {
	if m == Journal {
		return "the request is not in the journal: check that the engine loaded the observer, and that the gateway neither caches answers nor drops the seed field"
	}
	return "the engine did not count the request: give --metrics for every engine that the URL leads to"
}
