package remedy

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
)

// Names come from callers and places from proxies or a recording. Only these
// characters mean nothing to a shell inside single quotes, nor to a proxy once escaped below.
var (
	plainName  = regexp.MustCompile(`^[A-Za-z0-9]( ?[\w./:@+=-])*$`)
	plainPlace = regexp.MustCompile(`^(/|https?://(\[[0-9a-f:]+\])?)[\w./:@+-]*$`)
	plainRoute = regexp.MustCompile(`^[\w./:|-]*$`)
)

// longestName is what the proxies are told to keep of a user agent. One that long may have been cut.
const longestName = 127

// safeName reports whether a caller's name may get into a command.
func safeName(name string) bool {
	nginxWords := []string{"default", "include", "hostnames", "volatile"}
	return len(name) <= longestName && plainName.MatchString(name) && !slices.Contains(nginxWords, name)
}

// A lever is a switch with its proxy's product. Its Caller and Value are those to set.
type lever struct {
	metrics.Switch
	product string
	passed  float64 // percent of a listed caller's calls that still get through
}

// commands are empty if anything in them would be unsafe.
func (l lever) commands() (do, undo string) {
	safe := plainPlace.MatchString(l.At) && plainRoute.MatchString(l.Route) && plainRoute.MatchString(l.Key) && !strings.Contains(l.Key, "|")
	if !safe || l.perCaller() && !safeName(l.Caller) {
		return "", ""
	}
	switch l.product {
	case "Envoy":
		return l.envoy()
	case "HAProxy":
		return l.haproxy()
	case "nginx":
		return l.nginx()
	}
	return "", ""
}

func (l lever) perCaller() bool {
	return l.Kind == metrics.CallerResends || l.Kind == metrics.CallerCalls
}

func (l lever) envoy() (do, undo string) {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	fault := func(try string) string { return "fault.http." + escape(l.Caller) + "." + try + ".abort.abort_percent" }
	key, value := l.Key, "100"
	switch l.Kind {
	case metrics.OwnRetriesOff:
		key, value = "upstream.use_retry", "0"
	case metrics.CallerResends:
		key = fault("[1-9]") // curl makes a request for each, so calls past their first resend end too
	case metrics.CallerCalls:
		key, value = fault("{0,}"), fmt.Sprint(100-l.passed) // a first try has the count 0, or none
	case metrics.InFlightCap:
		key, value = "circuit_breakers."+escape(l.Route)+".default.max_requests", say.Whole(l.Value)
	}
	post := "curl -fsSX POST '" + l.At + "/runtime_modify?" + key + "="
	return post + value + "'", post + say.Whole(l.Was) + "'"
}

func (l lever) haproxy() (do, undo string) {
	entry := l.Key + " " + strings.ReplaceAll(l.Caller, " ", `\ `)
	switch l.Kind {
	case metrics.OwnRetriesOff:
		entry += "retries"
	case metrics.AllResends:
		entry += "resends"
	case metrics.NewestFirst:
		entry += "newest"
	}
	do, undo = "add acl "+entry, "del acl "+entry
	switch l.Kind {
	case metrics.CallerCalls:
		do, undo = fmt.Sprint("add map ", entry, " ", l.passed), "del map "+entry
	case metrics.InFlightCap:
		set := "set maxconn server " + l.Route + "/" + l.Key + " "
		do, undo = set+say.Whole(l.Value), set+cmp.Or(say.Whole(l.Was), "0")
	}
	return "echo '" + do + "' | socat - " + l.At, "echo '" + undo + "' | socat - " + l.At
}

// unlimited is more calls than a server could have open.
const unlimited = 1e6

// lift goes before the undo of a cap on an HAProxy server that had none. Such a server never takes a call off
// the queue, and new calls line up behind those that are on it. So a huge limit must first empty the queue.
func (l lever) lift() string {
	if l.product != "HAProxy" || l.Kind != metrics.InFlightCap || metrics.Known(l.Was) {
		return ""
	}
	return fmt.Sprintf("while echo 'set maxconn server %[1]s/%[2]s %[3]d; show stat %[1]s 6 -1' | socat - %[4]s | grep -E '^%[1]s,(%[2]s|BACKEND),[1-9]' >/dev/null; do sleep 0.1; done",
		l.Route, l.Key, int(unlimited), l.At)
}

func (l lever) nginx() (do, undo string) {
	if !plainPlace.MatchString(l.Key) {
		return "", ""
	}
	key, value := `"`+l.Caller+`"`, "1"
	switch l.Kind {
	case metrics.AllResends:
		key = "default"
	case metrics.CallerCalls:
		value = key // so that each listed caller has a limit of its own
	}
	// The reload checks the configuration first, and a bad one leaves the old in force.
	reload := " && nginx " + say.If(l.At != "/etc/nginx/nginx.conf", "-c "+l.At+" ") + "-s reload"
	pattern := strings.NewReplacer(".", `\.`, "/", `\/`).Replace(key)
	// It is removed before it is added too, since a key given twice would keep nginx from starting. $a\ ends the last line.
	remove := "sed -i -e '/^" + pattern + " /d' "
	return remove + `-e '$a\' ` + l.Key + " && echo '" + key + " " + value + ";' >> " + l.Key + reload, remove + l.Key + reload
}
