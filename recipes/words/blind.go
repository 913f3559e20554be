package words

import (
	"cmp"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
)

// Mismatch says why a route's counts are not compared with its pool's. It is empty if they are.
func Mismatch(m metrics.Mismatch) string {
	return [...]string{
		metrics.ProxySeesMore: "the route also leads to engines that are not watched",
		metrics.ProxySeesLess: "the engines also get calls that bypass this route",
		metrics.NotComparable: "nothing shows yet that the route and the engines see the same calls",
	}[m]
}

// Blind lists what cannot be seen in this pool, and what would show it.
func (v View) Blind() []string {
	if v.Window == 0 {
		return nil
	}
	gap := func(g metrics.Gaps, text string) string { return say.If(v.Gaps&g != 0, text) }
	log := cmp.Or(say.If(v.Log == "sockets:", "the table of sockets"), "the access log")
	return say.List(
		say.If(!v.Retries.Visible && v.Retries.Source == 0, "Clients' retries cannot be "+cmp.Or(gap(metrics.NoCacheHits, "seen without prefix-cache hits"), "told from shared prompts here")+
			". Give the proxy's access log, or --client-timeout and --client-attempts."),
		say.Sentence("Callers: %s is not used beside a busier log, since one call may pass through both proxies.", strings.Join(v.UnusedLogs, ", ")),
		gap(metrics.LogStale, "Callers: "+log+" is stale. The engines end requests, and it shows none."),
		gap(metrics.LogForeign, "Callers: "+log+" has far more requests than these engines, so it is not used."),
		gap(metrics.LogPartial, "Callers: not all resends can be seen. That needs the SDK's retry header in an access log, or request sizes that differ."),
		say.If(v.Aftermath && !metrics.Known(v.Load[metrics.MoreCalls].Calm), "No calm period is on record, so answer lengths and prompt costs come from the engine's lifetime totals."),
		say.If(v.OtherSide == "", say.Sentence("These engines are the %s side of a pair, whose other side is not watched.", string(v.Side))),
		gap(metrics.OnlyOneToken, "Every answer is one token long. If these are the prefill engines of a pair, callers wait at its decode engines too: watch those."),
		gap(metrics.OnlyFrontEnd, "Only the front end is watched, so the workers show as one engine, with no KV cache and no sides. Add their pages."),
		gap(metrics.NoRoute, "No proxy route is bound, so a proxy's retries, refusals and queue are not counted. Add its address, and --route if it has several."),
		say.Sentence("Attempts per call are withheld: %s.", Mismatch(v.Mismatch)),
		say.If(v.Node.Hints.ClientTimeout == 0, "An answer that finishes after its caller gave up looks like a success. --client-timeout counts those, and stormtop probe tests whether a cancel gets through."),
		gap(metrics.NoHangUps, "The engine has no HTTP series, so callers who leave while queued are not counted."),
		say.If(v.Signals[metrics.AbandonRate] > 0 && v.Aftermath, "Latency percentiles leave out or cut short the callers who gave up."),
		say.If(v.Has[metrics.Backlog] && v.Has[metrics.Pinned], "The queue is flat at a ceiling. If callers are not a closed loop, a limit upstream is queueing or refusing the rest unseen."),
		say.If(!metrics.Known(v.Signals[metrics.Slots]) && !v.Saturated && !v.Aftermath, "The batch limit is unknown until it has been reached, so capacity has a wide range. --slots narrows it."),
	)
}
