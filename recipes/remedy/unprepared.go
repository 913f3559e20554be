package remedy

import (
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
)

// The remedies here need no switch to have been put in beforehand.

var keyHash = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Who is a caller's name or, on the live screen, the address and process behind its pseudonym.
func (a Advisor) Who(name string) string {
	if peer, ok := a.Node.Peers[name]; ok {
		return peer.Address + say.Sentence(" (%s)", say.Name(peer.Process))
	}
	return say.Name(name)
}

// againstKey limits a caller's key, or else blocks it. The admin's key comes from the shell in which they are pasted,
// and so the old limit can be read only there: it waits in a file for the undo.
func (a Advisor) againstKey(c *metrics.Caller) (all []Action) {
	if a.Proxy != "LiteLLM" || !keyHash.MatchString(c.Key) || c.Refused > c.Attempts/2 {
		return nil
	}
	page, err := url.Parse(a.routes()[0].Target)
	if err != nil {
		return nil
	}
	base := page.Scheme + "://" + page.Host + strings.TrimSuffix(strings.TrimSuffix(page.Path, "/"), "/metrics")
	if !plainPlace.MatchString(base) {
		return nil
	}
	call := func(route string) string {
		return fmt.Sprintf(`curl -fsS '%s/key/%s' -H "Authorization: Bearer $LITELLM_MASTER_KEY"`, base, route)
	}
	post := func(route, body string) string {
		return call(route) + " -o /dev/null -H 'Content-Type: application/json' -d " + body
	}
	const needs = " It needs LiteLLM's database, and an admin's key in LITELLM_MASTER_KEY."
	key, saved := `{"key":"`+c.Key+`"`, `"$HOME/.stormtop-limit-`+c.Key[:12]+`"`
	if limit := say.Whole(a.fairShare(c)); limit != "" {
		all = append(all, Action{
			Title: "limit the key of " + say.Name(c.Name) + " to " + limit + " in flight",
			Command: fmt.Sprintf(`{ [ -s %[1]s ] || %[2]s | jq -c '%[3]s,"max_parallel_requests":.info.max_parallel_requests}' > %[1]s; } && [ -s %[1]s ] && %[4]s`,
				saved, call("info?key="+c.Key), key, post("update", "'"+key+`,"max_parallel_requests":`+limit+"}'")),
			Undo:   post("update", "@"+saved) + " && rm " + saved,
			Effect: "Its calls beyond that get 429, and are told to wait a minute. Without Redis each worker counts alone." + needs + " The old limit is kept in your home folder, with jq.",
			Hurts:  "Only " + c.Name + ", which is slowed.",
		})
	}
	return append(all, Action{
		Title: "block the key of " + say.Name(c.Name), Command: post("block", "'"+key+"}'"), Undo: post("unblock", "'"+key+"}'"),
		Effect: "Its new calls get 401, which SDKs do not retry." + needs, Hurts: "Only " + c.Name + ", whose calls all fail.",
	})
}

// fairShare is the calls in flight that a culprit may keep: half of the cap, beside other callers.
func (a Advisor) fairShare(c *metrics.Caller) float64 {
	return math.Ceil(a.inFlightCap() / min(2, float64(1+len(a.bystanders(c)))))
}

// limitAddress has the kernel limit the culprit's connections, and then cut those that are open, since a limit touches only
// new ones. Our own address is left alone, or we would go blind.
func (a Advisor) limitAddress(c *metrics.Caller) []Action {
	peer, undo := a.Node.Peers[c.Name], a.LiftLimit(c.Name)
	limit := a.fairShare(c)
	if undo == "" || !(limit > 0) {
		return nil
	}
	tool, host, mark := kernelRule(peer)
	return []Action{{
		Title: "limit " + peer.Address + " to " + say.Whole(limit) + " connections, as root",
		Command: fmt.Sprintf("%s && %s -I INPUT -p tcp --syn -s %s --dport %d -m connlimit --connlimit-above %s -m comment --comment %s -j REJECT --reject-with tcp-reset", undo, tool, peer.Address, peer.Port, say.Whole(limit), mark) +
			fmt.Sprintf(" && ss -K -t state established '( sport = :%d )' dst '%s' >/dev/null", peer.Port, host),
		Undo:   undo,
		Effect: "Its open calls are cut, and new connections beyond the limit are refused at once.",
		Hurts:  "All who call from that address. The calls that are cut cannot be brought back.",
	}}
}

// LiftLimit removes the kernel's limit on a caller, whatever its number was, and does nothing if there is none. It is empty if there can be none.
func (a Advisor) LiftLimit(caller string) string {
	peer, known := a.Node.Peers[caller]
	tool, _, mark := kernelRule(peer)
	return say.If(known && !peer.Own && a.Unprepared(), fmt.Sprintf("%[1]s -nL INPUT --line-numbers | awk '/%[2]s/ {print $1}' | tac | xargs -rn1 %[1]s -D INPUT", tool, mark))
}

func kernelRule(peer metrics.Peer) (tool, host, mark string) {
	mark = fmt.Sprintf("stormtop-%s-%d-limit", strings.NewReplacer(".", "-", ":", "-").Replace(peer.Address), peer.Port)
	if strings.Contains(peer.Address, ":") {
		return "ip6tables", "[" + peer.Address + "]", mark
	}
	return "iptables", peer.Address, mark
}

// Unprepared reports whether nothing in front has switches, so that a remedy shows only in its effect.
func (a Advisor) Unprepared() bool { return a.Proxy == "" || a.Proxy == "LiteLLM" }

// ConfigLines bound the load at the next restart, where nothing can while it runs. They are empty if there are none.
func (a Advisor) ConfigLines() (title, lines string) {
	limit := say.Whole(a.inFlightCap())
	switch a.Proxy {
	case "LiteLLM":
		return "restart LiteLLM with cancel_on_disconnect" + say.Sentence(" and a cap of %s", limit), strings.Join(say.List(
			"# Merge into config.yaml, and restart LiteLLM", "general_settings:", "  cancel_on_disconnect: true",
			say.Sentence("  max_in_flight_requests_per_worker: %s  # divide by its workers", limit), say.If(limit != "", "  max_queued_requests_per_worker: 0"),
			say.If(a.Retries.Source == metrics.ProxyRetries, "router_settings:\n  num_retries: 0")), "\n")
	case "":
		flag, _, _ := strings.Cut(a.queueCapFlag(), ",")
		return say.Sentence("restart the engine with %s", flag), flag
	}
	return "", ""
}

// AbortAll is the one live control that an engine has by default.
func (a Advisor) AbortAll() string {
	return say.If(a.Proxy == "" && Family(a.Product) == "SGLang",
		`Once the retries have stopped, POST {"abort_all":true} to SGLang's /abort_request empties its queue and batch. Every open call fails.`)
}
