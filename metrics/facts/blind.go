package facts

import (
	"strings"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// blindSpots lists what cannot be seen in this pool, and what would show it.
func (p *pool) blindSpots(out *metrics.Pool) (spots []string) {
	note := func(applies bool, text string) {
		if applies {
			spots = append(spots, text)
		}
	}
	late := !p.Books.Learnt() && out.Queue.Aftermath
	hidden := !out.Retries.Visible && out.Retries.Source == 0
	cached := p.prefiller().Books.Lifetime[ledger.CachedTokens] > 0
	seesHangUps := stats.Known(p.Books.Lifetime[ledger.Responses]) || p.Quirks&metrics.AbortsInHistograms != 0

	note(hidden && !cached,
		"Clients' retries cannot be seen without prefix-cache hits. Give the proxy's access log, or --client-timeout and --client-attempts.")
	note(hidden && cached,
		"Clients' retries cannot be told from shared prompts here. Give the proxy's access log, or --client-timeout and --client-attempts.")
	if p.Log != nil {
		note(p.OtherLogs != nil, "Callers: "+strings.Join(p.OtherLogs, ", ")+" is not used beside a busier log, since one call may pass through both proxies.")
		note(p.LogStopped(), "Callers: "+p.Log.Kind+" is stale. The engines end requests, and it shows none.")
		note(!p.LogStopped() && !p.Logged(), "Callers: "+p.Log.Kind+" has far more requests than these engines, so it is not used.")
		note(p.byCaller != nil && !p.logSeesAll, "Callers: not all resends can be seen. That needs the SDK's retry header in an access log, or request sizes that differ.")
	}
	note(late, "No calm period is on record, so answer lengths and prompt costs come from the engine's lifetime totals.")
	note(p.Side != "" && p.Other == nil, "These engines are the "+string(p.Side)+" side of a pair, whose other side is not watched.")
	note(p.Side == "" && p.Books.Lifetime.Mean(ledger.OutputSize) == 1,
		"Every answer is one token long. If these are the prefill engines of a pair, callers wait at its decode engines too: watch those.")
	note(p.live[0].Latest.StandsIn, "Only the front end is watched, so the workers show as one engine, with no KV cache and no sides. Add their pages.")
	note(len(p.Front.Routes) == 0 && p.FacesCallers(),
		"No proxy route is bound, so a proxy's retries, refusals and queue are not counted. Add its address, and --route if it has several.")
	note(p.Front.Mismatch != "", "The execution-to-call ratio is withheld: "+string(p.Front.Mismatch)+".")
	note(p.Hints.ClientTimeout == 0,
		"An answer that finishes after its caller gave up looks like a success. --client-timeout counts those, and stormtop probe tests whether a cancel gets through.")
	note(!seesHangUps, "The engine has no HTTP series, so callers who leave while queued are not counted.")
	note(out.Signals[metrics.AbandonRate] > 0 && out.Queue.Aftermath, "Latency percentiles leave out or cut short the callers who gave up.")
	note(out.Queue.Backlog && out.Queue.Trend == metrics.Pinned,
		"The queue is flat at a ceiling. If callers are not a closed loop, a limit upstream is queueing or refusing the rest unseen.")
	note(!stats.Known(out.Signals[metrics.Slots]) && !out.Saturated && !out.Queue.Aftermath,
		"The batch limit is unknown until it has been reached, so capacity has a wide range. --slots narrows it.")
	return spots
}
