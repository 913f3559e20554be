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

// blockKey leaves the admin's key to the shell in which it is pasted.
func (a Advisor) blockKey(c *metrics.Caller) []Action {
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
	post := func(verb string) string {
		return fmt.Sprintf(`curl -fsS -o /dev/null '%s/key/%s' -H "Authorization: Bearer $LITELLM_MASTER_KEY" -H 'Content-Type: application/json' -d '{"key":"%s"}'`, base, verb, c.Key)
	}
	return []Action{{
		Title: "block the key of " + say.Name(c.Name), Command: post("block"), Undo: post("unblock"),
		Effect: "Its new calls get 401, which SDKs do not retry. It needs LiteLLM's database, and an admin's key in LITELLM_MASTER_KEY.",
		Hurts:  "Only " + c.Name + ", whose calls all fail.",
	}}
}

// limitAddress has the kernel limit the culprit's connections, and then cut those that are open, since a limit touches only
// new ones. Beside other callers it gets half of the cap. Our own address is left alone, or we would go blind.
func (a Advisor) limitAddress(c *metrics.Caller) []Action {
	peer, undo := a.Node.Peers[c.Name], a.LiftLimit(c.Name)
	limit := math.Ceil(a.inFlightCap() / min(2, float64(1+len(a.bystanders(c)))))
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
