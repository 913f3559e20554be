// Package scrapelog is the format that other tools can read and write.
//
// # Scrape log
//
// JSON Lines in time order, optionally compressed with zstd or gzip. Unknown fields are ignored.
//
//	{"time":"2026-12-25T14:05:46Z","hints":{"client_timeout_s":60,"client_attempts":3,"slots":16,"routes":{"llm":"qwen3-8b"}}}
//	{"time":"2026-12-25T14:05:46.004Z","url":"http://gpu1:8000/metrics","status":200,"body":"vllm:num_requests_running 16\n","seconds":0.031}
//	{"time":"2026-12-25T14:05:47.004Z","url":"http://gpu1:8000/metrics","error":"connection refused","problem":"unreachable"}
//	{"time":"2026-12-25T14:05:47.500Z","note":"turned retries off"}
//
// Field, then meaning:
//
//   - time: When the fetch began: RFC 3339, or another usual spelling.
//   - url: The target. nvml: is the recording machine's GPUs, and switches: before a target is that proxy's run-time switches.
//     Credentials and the query are dropped on reading, but for model, target and instance.
//   - status, body: The HTTP status (200 if absent) and the page. An empty body with no status is a target that could not be
//     reached.
//   - error: Why there was no page.
//   - problem: unreachable, timeout, rejected or unreadable; from a log, stopped, starting, died or not-started; or gone, for a
//     deleted pod, which is then forgotten. Guessed from error if absent.
//   - seconds: How long the fetch took. Optional.
//   - note, hints: What the user said, on a line with no url.
//
// A log that stormtop writes has each page as bare Prometheus samples, closed by # EOF. HAProxy's CSV and nginx's stub_status appear
// under their exporters' names. To write one yourself:
//
//	url=http://localhost:8000/metrics
//	while :; do curl -s $url | jq -Rsc --arg url $url '{time: now, $url, body: .}'; sleep 1; done > log.jsonl
//
// # Logs and cuts
//
// In both formats an access log is the target log: and its file's name, and the machine's connections are sockets:. Such a page has
// only series named stormtop_caller_*, whose label caller is a name, a pseudonym, or others for the sum of the rest. LiteLLM's page
// gains four of them: attempts_total, refused_total, seconds_total and bytes_total, which there is prompt tokens. Their label key is
// a key's hash.
//
// An engine's log becomes series named log:vllm:* or log:sglang:*. A cut that keeps a lead-in has the note Earlier samples are only
// a lead-in; this cut begins at TIME.
package scrapelog
