package scrape

import (
	"context"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/common/config"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
)

// usualPorts are the defaults of the products that we read. Engines come first,
// because a proxy that passes /metrics on shows the same page on a later port.
var usualPorts = []string{
	"8000", "8001", "8002", "8003", "8004", "8005", "8006", "8007", // vLLM and its replicas, NIM, Dynamo
	"30000", "30001", // SGLang
	"3000", "8080", // TGI, llama.cpp, Bifrost
	"4000",         // LiteLLM
	"9901",         // Envoy's admin port
	"8404", "8405", // HAProxy
	"9113",  // the nginx exporter
	"29000", // the vLLM and SGLang routers
}

// UsualAddresses lists where to look on this machine when no target is given.
func UsualAddresses() (addresses []string) {
	for _, port := range usualPorts {
		addresses = append(addresses, net.JoinHostPort("localhost", port))
	}
	return addresses
}

// IsUsualPort reports whether a product that we read listens there by default.
func IsUsualPort(port int) bool { return slices.Contains(usualPorts, strconv.Itoa(port)) }

// discoveryWait is how long a listening port has to show its page.
const discoveryWait = time.Second

// Discover returns the targets at those addresses that serve a known page, and
// says in words what is wrong with the others that listen. It sends no
// credentials, since anything may be listening.
//
// A port that accepts and then keeps silent is returned if no engine is
// found: an overloaded engine looks just like that.
func Discover(ctx context.Context, addresses []string) (found []*Target, declined []string) {
	ctx, cancel := context.WithTimeout(ctx, discoveryWait)
	defer cancel()
	return discover(ctx, addresses)
}

func discover(ctx context.Context, addresses []string) (found []*Target, declined []string) {
	targets := make([]*Target, len(addresses))
	readings := make([]metrics.Reading, len(addresses))
	var group sync.WaitGroup
	for i, address := range addresses {
		group.Go(func() {
			if target, err := anonymousTarget(address); err == nil {
				targets[i], readings[i] = target, dialect.Read(target.Fetch(ctx))
			}
		})
	}
	group.Wait()

	var silent []*Target
	for i, r := range readings {
		switch {
		case targets[i] == nil || r.Problem.Kind == metrics.Unreachable:
		case r.Problem.Kind == metrics.TimedOut:
			silent = append(silent, targets[i])
		case r.Product == "":
			declined = append(declined, fmt.Sprintf("%s: %s", addresses[i], r.Problem.Detail))
		case !slices.ContainsFunc(readings[:i], func(earlier metrics.Reading) bool { return sameProcess(earlier, r) }):
			found = append(found, targets[i])
		}
	}
	engine := slices.ContainsFunc(readings, func(r metrics.Reading) bool { return len(r.Servers) > 0 })
	if !engine {
		found = append(found, silent...)
	}
	return found, declined
}

// sameProcess reports whether two pages, fetched together, come from one
// engine, which would be counted twice. A start time is not enough: some pages
// have none, and replicas that one script starts can share one.
func sameProcess(a, b metrics.Reading) bool {
	if len(a.Servers) == 0 || len(b.Servers) == 0 || a.Servers[0].Model != b.Servers[0].Model {
		return false
	}
	x, y := a.Servers[0].Values, b.Servers[0].Values
	differs := func(role metrics.Role, slack float64) bool { return math.Abs(x[role]-y[role]) > slack }
	if differs(metrics.BornAt, 0) || differs(metrics.PromptTokens, 0) || differs(metrics.FrontendCPUSeconds, 0.1) {
		return false
	}
	return x[metrics.PromptTokens] > 0 || metrics.Known(x[metrics.BornAt])
}

// anonymousTarget returns a target that is sent no credentials.
func anonymousTarget(address string) (*Target, error) {
	u, err := httpx.ParseAddress(address)
	if err != nil {
		return nil, err
	}
	client, err := httpx.NewClient(config.DefaultHTTPClientConfig)
	return newTarget(u, "", client), err
}
