package analysis

import (
	"slices"

	"stormtop/recipes/probe/internal/record"
)

// lostRemedies names the settings of the gateways that were seen. Many leave
// no mark on an answer, so the last remedy is always how to find the hop.
func lostRemedies(run *record.Run, lost []closes) []string {
	if run.Meter == record.OpenRouter {
		return []string{"Route this model to a provider that OpenRouter lists as supporting stream cancellation, or lower max_tokens."}
	}
	var remedies []string
	if slices.Contains(run.Gateways, "nginx") {
		remedies = append(remedies, "In nginx, set `proxy_ignore_client_abort off;` for this location and reload.")
	}
	if slices.Contains(run.Gateways, "LiteLLM") && slices.ContainsFunc(lost, func(c closes) bool { return !c.Streaming }) {
		remedies = append(remedies, "In LiteLLM, set `cancel_on_disconnect: true` under `general_settings` and restart.")
	}
	if len(remedies) > 0 {
		return append(remedies, "If that is already so, probe each later hop's own address to find the one that keeps the request.")
	}
	return []string{
		"Make each proxy pass a close on: `option abortonclose` in HAProxy's `defaults`, `proxy_ignore_client_abort off;` in nginx, " +
			"`cancel_on_disconnect: true` in LiteLLM, or version 2.2.0 or later of Bifrost.",
		"Probe each hop's own address, the engine's too, to find the one that keeps the request.",
	}
}

func slowRemedies(run *record.Run, stopped []closes) []string {
	slow := func(c closes) bool { return !c.Streaming && c.mean(record.Close, afterClose) >= graceTokens }
	if run.Engine == "SGLang" && slices.ContainsFunc(stopped, slow) {
		return []string{"SGLang looks for a non-streaming close only every 50 tokens. To stop sooner, lower SGLANG_FORCE_STREAM_INTERVAL and restart."}
	}
	return []string{}
}
