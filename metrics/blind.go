package metrics

import (
	"strings"

	"stormtop/metrics/internal/ledger"
)

// blindSpots lists what cannot be seen in this pool, and what would show it.
func (p *pool) blindSpots(out *Pool) (spots []string) {
	note := func(applies bool, text string) {
		if applies {
			spots = append(spots, text)
		}
	}
	late := !p.books.Learnt() && out.Queue.Aftermath
	hidden := !out.Retries.Visible && out.Retries.Source == 0
	cached := p.prefiller().books.Lifetime[ledger.CachedTokens] > 0
	seesHangUps := Known(p.books.Lifetime[ledger.Responses]) || p.quirks&AbortsInHistograms != 0

	note(hidden && !cached,
		"Clients' retries cannot be seen without prefix-cache hits. Give the proxy's access log, or --client-timeout and --client-attempts.")
	note(hidden && cached,
		"Clients' retries cannot be told from shared prompts here. Give the proxy's access log, or --client-timeout and --client-attempts.")
	if p.log != nil {
		note(p.otherLogs != nil, "Callers: "+strings.Join(p.otherLogs, ", ")+" is not used beside a busier log, since one call may pass through both proxies.")
		note(p.logStopped(), "Callers: "+p.log.kind+" is stale. The engines end requests, and it shows none.")
		note(!p.logStopped() && !p.logged(), "Callers: "+p.log.kind+" has far more requests than these engines, so it is not used.")
		note(p.byCaller != nil && !p.logSeesAll, "Callers: not all resends can be seen. That needs the SDK's retry header in an access log, or request sizes that differ.")
	}
	note(late, "No calm period is on record, so answer lengths and prompt costs come from the engine's lifetime totals.")
	note(p.side != "" && p.other == nil, "These engines are the "+string(p.side)+" side of a pair, whose other side is not watched.")
	note(p.side == "" && p.books.Lifetime.Mean(ledger.OutputSize) == 1,
		"Every answer is one token long. If these are the prefill engines of a pair, callers wait at its decode engines too: watch those.")
	note(p.usable[0].latest.StandsIn, "Only the front end is watched, so the workers show as one engine, with no KV cache and no sides. Add their pages.")
	note(len(p.front.routes) == 0 && p.facesCallers(),
		"No proxy route is bound, so a proxy's retries, refusals and queue are not counted. Add its address, and --route if it has several.")
	note(p.front.mismatch != "", "The execution-to-call ratio is withheld: "+string(p.front.mismatch)+".")
	note(p.hints.ClientTimeout == 0,
		"An answer that finishes after its caller gave up looks like a success. --client-timeout counts those, and stormtop probe tests whether a cancel gets through.")
	note(!seesHangUps, "The engine has no HTTP series, so callers who leave while queued are not counted.")
	note(out.Signals[AbandonRate] > 0 && out.Queue.Aftermath, "Latency percentiles leave out or cut short the callers who gave up.")
	note(out.Queue.Backlog && out.Queue.Trend == Pinned,
		"The queue is flat at a ceiling. If callers are not a closed loop, a limit upstream is queueing or refusing the rest unseen.")
	note(!Known(out.Signals[Slots]) && !out.Saturated && !out.Queue.Aftermath,
		"The batch limit is unknown until it has been reached, so capacity has a wide range. --slots narrows it.")
	return spots
}
