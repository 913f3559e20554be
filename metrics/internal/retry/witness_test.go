package retry

import (
	"testing"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

func witness(source metrics.RetrySource, low, share, high float64) Witness {
	return Witness{Source: source, Share: stats.Estimate{Value: share, Low: low, High: high}, Among: func(_, _ float64) float64 { return share }}
}

func TestCombine(t *testing.T) {
	quietProxy, retryingProxy := witness(metrics.ProxyRetries, 0, 0, 1), witness(metrics.ProxyRetries, 0.6, 0.66, 1)
	for name, c := range map[string]struct {
		witnesses []Witness
		source    metrics.RetrySource
		visible   bool
	}{
		"a quiet proxy does not rule out its clients": {[]Witness{quietProxy}, 0, false},
		"a cache that would show them does":           {[]Witness{quietProxy, witness(metrics.ClientRetries, 0, 0, 0.1)}, 0, true},
		"a suspicion is no proof":                     {[]Witness{quietProxy, witness(metrics.ClientRetries, 0.1, 0.5, 1)}, 0, false},
		"clients behind a quiet proxy":                {[]Witness{quietProxy, witness(metrics.ClientRetries, 0.5, 0.6, 0.7)}, metrics.ClientRetries, false},
		"both see the proxy's retries":                {[]Witness{retryingProxy, witness(metrics.ClientRetries, 0.65, 0.7, 0.8)}, metrics.ProxyRetries, false},
		"clients retry on top of the proxy":           {[]Witness{retryingProxy, witness(metrics.ClientRetries, 0.85, 0.89, 0.92)}, metrics.ClientRetries, false},
	} {
		var e Evidence
		if e.Combine(true, 60, c.witnesses...); e.Source != c.source || e.Visible != c.visible {
			t.Errorf("%s: source %d, visible %v", name, e.Source, e.Visible)
		}
	}
}
