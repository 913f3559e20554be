package remedy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"stormtop/metrics"
)

func behindLiteLLM(target, key string) Advisor {
	a := badCaller("evals")
	a.Proxy, a.Callers[0].Counts, a.Callers[0].Key = "LiteLLM", false, key
	a.Node = &metrics.Node{Routes: []metrics.RouteState{{Target: target + "/metrics/", Product: "LiteLLM", Pool: "lab"}}}
	return a
}

// A keyServer follows LiteLLM's source: an admin names a key by its hash, and an update sets only the fields that it has.
type keyServer struct {
	sync.Mutex
	hash, limit string
	blocked     bool
}

func (s *keyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	var body struct {
		Key   string
		Limit json.RawMessage `json:"max_parallel_requests"`
	}
	posted := r.Header.Get("Content-Type") == "application/json" && json.NewDecoder(r.Body).Decode(&body) == nil
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer sk-admin" || cmp.Or(body.Key, r.FormValue("key")) != s.hash:
		w.WriteHeader(http.StatusUnauthorized)
	case route == "GET /key/info":
		fmt.Fprintf(w, `{"key": %q, "info": {"max_parallel_requests": %s}}`, s.hash, s.limit)
	case posted && route == "POST /key/update":
		s.limit = cmp.Or(string(body.Limit), s.limit)
	case posted && (route == "POST /key/block" || route == "POST /key/unblock"):
		s.blocked = route == "POST /key/block"
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (s *keyServer) String() string {
	s.Lock()
	defer s.Unlock()
	return fmt.Sprint(s.limit, " ", s.blocked)
}

func TestAKeyIsLimitedOrBlockedAndPutBack(t *testing.T) {
	if exec.Command("sh", "-c", "curl -V && jq -V").Run() != nil {
		t.Skip("needs curl and jq")
	}
	t.Setenv("HOME", t.TempDir())
	for _, was := range []string{"null", "64"} {
		keys := &keyServer{hash: strings.Repeat("0a", 32), limit: was}
		gateway := httptest.NewServer(keys)
		t.Cleanup(gateway.Close)
		a := behindLiteLLM(gateway.URL, keys.hash)
		wantTitles(t, a, "limit the key of evals to 20 in flight", "block the key of evals")
		for i, inForce := range []string{"20 false", was + " true"} {
			action := a.Actions()[i]
			if exec.Command("sh", "-c", "LITELLM_MASTER_KEY=wrong; "+action.Command).Run() == nil {
				t.Errorf("%s hides a refusal", action.Command)
			}
			for _, step := range [][2]string{{action.Command, inForce}, {action.Command, inForce}, {action.Undo, was + " false"}} {
				if out, err := exec.Command("sh", "-c", "LITELLM_MASTER_KEY=sk-admin; "+step[0]).CombinedOutput(); err != nil || keys.String() != step[1] {
					t.Errorf("%s leaves %v: %v: %s", step[0], keys, err, out)
				}
			}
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
