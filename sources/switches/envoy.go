package switches

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/scrape"
)

// allResendsKey is the runtime key of the fault filter that refuses every resend.
const allResendsKey = "refuse.resends"

var (
	callerKey  = regexp.MustCompile(`^fault\.http\.(.+)\.(\d?)\.abort\.abort_percent$`)
	clusterCap = regexp.MustCompile(`(?m)^(.+)::default_priority::max_requests::(\d+)$`)
)

type envoy struct {
	target        *scrape.Target
	header, admin string

	perCaller, allResends bool
	values                map[string]float64 // as last read; the switches change only with them or the configuration
	switches              []metrics.Switch
}

func (e *envoy) configure(ctx context.Context) error {
	address := e.target.Page()
	admin, ok := strings.CutSuffix(address.String(), "/stats/prometheus")
	if !ok {
		return errors.New("its page is not on the admin port")
	}
	e.admin = admin
	callerHeader := regexp.MustCompile(`%REQ\(` + e.header + `\)%\.%REQ\((?i:x-stainless-retry-count)\)%`)
	for _, resource := range []string{"static_listeners", "dynamic_listeners"} {
		// Without the dump, the switches that need no filter still work.
		dump, _ := e.target.Get(ctx, admin+"/config_dump?resource="+resource)
		e.perCaller = e.perCaller || callerHeader.Match(dump) && bytes.Contains(dump, []byte("HTTPFault"))
		e.allResends = e.allResends || bytes.Contains(dump, []byte(strconv.Quote(allResendsKey)))
	}
	return nil
}

func (e *envoy) read(ctx context.Context) ([]metrics.Switch, error) {
	values, layers, err := e.runtime(ctx)
	if err != nil || e.values != nil && maps.Equal(values, e.values) {
		return e.switches, err
	}
	e.switches = nil
	if e.writable(ctx, layers) {
		clusters, err := e.target.Get(ctx, e.admin+"/clusters")
		if err != nil {
			return nil, fmt.Errorf("/clusters: %w", err)
		}
		e.switches = append(e.refusals(values), e.caps(values, clusters)...)
	}
	e.values = values
	return e.switches, nil
}

// runtime gives the overrides that are numbers, and the names of the layers.
func (e *envoy) runtime(ctx context.Context) (values map[string]float64, layers []string, err error) {
	text, err := e.target.Get(ctx, e.admin+"/runtime")
	if err != nil {
		return nil, nil, fmt.Errorf("/runtime: %w", err)
	}
	var state struct {
		Layers  []string
		Entries map[string]struct {
			Value string `json:"final_value"`
		}
	}
	if json.Unmarshal(text, &state) != nil {
		return nil, nil, errors.New("/runtime is not Envoy's")
	}
	values = map[string]float64{}
	for key, entry := range state.Entries {
		if value, err := strconv.ParseFloat(entry.Value, 64); err == nil && metrics.Known(value) {
			values[key] = value
		}
	}
	return values, state.Layers, nil
}

// writable reports whether there is an admin layer, which may have any name.
func (e *envoy) writable(ctx context.Context, layers []string) bool {
	if len(layers) == 0 || slices.Contains(layers, "admin") {
		return len(layers) > 0
	}
	dump, _ := e.target.Get(ctx, e.admin+"/config_dump?mask=bootstrap.layered_runtime")
	return bytes.Contains(dump, []byte(`"admin_layer": {`))
}

func (e *envoy) refusals(values map[string]float64) []metrics.Switch {
	retries, set := values["upstream.use_retry"]
	all := []metrics.Switch{found(metrics.OwnRetriesOff, e.admin, "", set && retries == 0)}
	if e.allResends {
		all = append(all, found(metrics.AllResends, e.admin, allResendsKey, values[allResendsKey] > 0))
	}
	if !e.perCaller {
		return all
	}
	callers := map[string][]string{} // by the retry count that is refused
	for key, percent := range values {
		if m := callerKey.FindStringSubmatch(key); m != nil && percent > 0 {
			callers[m[2]] = append(callers[m[2]], m[1])
		}
	}
	return slices.Concat(all,
		listing(metrics.CallerResends, e.admin, "", callers["1"]),
		listing(metrics.CallerCalls, e.admin, "0", callers["0"]),
		listing(metrics.CallerCalls, e.admin, "", callers[""])[1:])
}

func (e *envoy) caps(values map[string]float64, clusters []byte) (all []metrics.Switch) {
	for _, m := range clusterCap.FindAllSubmatch(clusters, -1) {
		s := metrics.Switch{Kind: metrics.InFlightCap, At: e.admin, Route: string(m[1]), Was: metrics.Unknown()}
		s.Value, _ = strconv.ParseFloat(string(m[2]), 64) // digits
		if _, overridden := values["circuit_breakers."+s.Route+".default.max_requests"]; overridden {
			s.Was = s.Value
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b metrics.Switch) int { return strings.Compare(a.Route, b.Route) })
	return all
}
