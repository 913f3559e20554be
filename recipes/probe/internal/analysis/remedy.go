package analysis

import (
	"slices"

	"stormtop/recipes/probe/internal/record"
)

const sglangPollSeconds = 4

// lostRemedies names the settings of the gateways that were seen. Many leave
// no mark on an answer, so the last remedy is always how to find the hop.
func lostRemedies(run *record.Run, lost []closes) []string {
	if run.Meter == record.OpenRouter {
		return []string{"Route this model to a provider that OpenRouter lists as supporting stream cancellation, or lower max_tokens."}
	}
	remedies := sglangRemedy(run, lost)
	if slices.Contains(run.Gateways, "nginx") {
		remedies = append(remedies, "In nginx, set `proxy_ignore_client_abort off;` for this location and reload.")
	}
	if slices.Contains(run.Gateways, "LiteLLM") && slices.ContainsFunc(lost, func(c closes) bool { return !c.Streaming }) {
		remedies = append(remedies, "In LiteLLM, set `cancel_on_disconnect: true` under `general_settings` and restart.")
	}
	if len(remedies) > 0 {
		return append(remedies, "If cancels are still lost, probe each later hop to find the one that keeps them.")
	}
	return []string{
		"Make each proxy pass a close on: `option abortonclose` in HAProxy's `defaults`, `proxy_ignore_client_abort off;` in nginx, " +
			"`cancel_on_disconnect: true` in LiteLLM, or version 2.2.0 or later of Bifrost.",
		"Probe each hop's own address, the engine's too, to find the one that keeps the request.",
	}
}

// sglangRemedy applies where non-streaming closes took as long as SGLang's own poll explains.
func sglangRemedy(run *record.Run, modes []closes) []string {
	polled := func(c closes) bool {
		seconds := c.mean(record.Close, closeToStop)
		return !c.Streaming && seconds >= graceSeconds && seconds < sglangPollSeconds+0.5
	}
	if run.Engine != "SGLang" || !slices.ContainsFunc(modes, polled) {
		return []string{}
	}
	return []string{"SGLang looks for a non-streaming close only every 4s. Restart it with SGLANG_REQUEST_STATE_WAIT_TIMEOUT=1 to stop sooner."}
}
