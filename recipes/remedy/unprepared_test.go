package remedy

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"stormtop/metrics"
)

func behindLiteLLM(target, key string) Advisor {
	a := badCaller("evals")
	a.Proxy, a.Callers[0].Counts, a.Callers[0].Key = "LiteLLM", false, key
	a.Node = &metrics.Node{Routes: []metrics.RouteState{{Target: target + "/metrics/", Product: "LiteLLM", Pool: "lab"}}}
	return a
}

// The mock follows LiteLLM's source: an admin posts a key's hash as JSON.
func TestAKeyIsBlockedAndUnblocked(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not on PATH")
	}
	hash, calls := strings.Repeat("0a", 32), make(chan string, 2)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Key string }
		if json.NewDecoder(r.Body).Decode(&body) != nil || body.Key != hash || r.Header.Get("Authorization") != "Bearer sk-admin" || r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		calls <- r.Method + " " + r.URL.Path
	}))
	defer gateway.Close()
	a := behindLiteLLM(gateway.URL, hash)
	wantTitles(t, a, "block the key of evals")
	for command, want := range map[string]string{a.Actions()[0].Command: "POST /key/block", a.Actions()[0].Undo: "POST /key/unblock"} {
		if exec.Command("sh", "-c", "LITELLM_MASTER_KEY=wrong; "+command).Run() == nil {
			t.Errorf("%s hides a refusal", command)
		}
		if out, err := exec.Command("sh", "-c", "LITELLM_MASTER_KEY=sk-admin; "+command).CombinedOutput(); err != nil || <-calls != want {
			t.Errorf("%s: %v: %s", command, err, out)
		}
	}
}

func TestWithNoKeyThereAreLinesOfConfiguration(t *testing.T) {
	for _, key := range []string{"", "'; id; '"} {
		a := behindLiteLLM("http://gateway.test", key)
		wantTitles(t, a)
		if _, lines := a.ConfigLines(); !strings.Contains(lines, "general_settings:\n  cancel_on_disconnect: true\n  max_in_flight_requests_per_worker: 40") {
			t.Errorf("the lines are:\n%s", lines)
		}
	}
}

func withNoProxy(peer metrics.Peer) Advisor {
	a := badCaller("address-0a0a0a")
	a.Proxy, a.Callers[0].Unnamed, a.Node = "", true, &metrics.Node{Peers: map[string]metrics.Peer{a.Blamed: peer}}
	return a
}

func TestOnlyAnAddressThatIsKnownAndNotOursIsLimited(t *testing.T) {
	wantTitles(t, withNoProxy(metrics.Peer{Address: "10.0.0.7", Port: 8000}), "limit 10.0.0.7 to 20 connections, as root")
	a := withNoProxy(metrics.Peer{Address: "127.0.0.1", Port: 8000, Own: true})
	wantTitles(t, a)
	a.Node.Peers = nil
	wantTitles(t, a)
}

// In a network namespace of its own, two callers hold connections while the command and its undo run.
const kernelTrial = `
set -e
ip link set lo up
case $1 in *:*) ip addr add $1 dev lo nodad; ip addr add $2 dev lo nodad; server='[::1]' v=6 a="[$1]" b="[$2]";; *) server=127.0.0.1 v=4 a=$1 b=$2;; esac
pids=; trap 'kill $pids 2>/dev/null || :' EXIT
socat TCP$v-LISTEN:8000,fork,backlog=99 EXEC:cat 2>/dev/null & pids=$!
soon() { for _ in $(seq 400); do eval "$1" && return; sleep 0.05; done; echo "never: $1"; exit 1; }
holds() { [ "$(ss -H -t state established '( sport = :8000 )' dst "$1" | wc -l)" = "$2" ]; }
hold() { for _ in $(seq "$2"); do socat -u "TCP$v:$server:8000,bind=$1" /dev/null 2>/dev/null & pids="$pids $!"; done; }
refused() { ! socat -u /dev/null "TCP$v:$server:8000,bind=$1" 2>/dev/null; }
soon '! refused $b'
hold $a 5; hold $b 5; soon 'holds $a 5 && holds $b 5'
eval "$COMMAND"; eval "$COMMAND"
soon 'holds $a 0 && holds $b 5'
hold $a 1; soon 'holds $a 1'; hold $a 1; soon 'holds $a 2'
refused $a; soon '! refused $b'
eval "$UNDO"
soon '! refused $a'
if { iptables -S; ip6tables -S; } | grep connlimit; then exit 1; fi
`

func TestTheKernelLimitsAndCutsOneAddress(t *testing.T) {
	if exec.Command("unshare", "-rn", "sh", "-c", "iptables -S && ip6tables -S && ss -V && ip -V && socat -V").Run() != nil {
		t.Skip("needs a network namespace, iptables, iproute2 and socat")
	}
	for culprit, bystander := range map[string]string{"127.0.0.2": "127.0.0.3", "fd00::2": "fd00::3"} {
		a := withNoProxy(metrics.Peer{Address: culprit, Port: 8000})
		a.InFlight = 4
		trial := exec.Command("unshare", "-rn", "sh", "-c", kernelTrial, "sh", culprit, bystander)
		trial.Env = append(trial.Environ(), "COMMAND="+a.Actions()[0].Command, "UNDO="+a.Actions()[0].Undo)
		if out, err := trial.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", a.Actions()[0].Command, err, out)
		}
	}
}
