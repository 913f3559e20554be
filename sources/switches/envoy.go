package switches

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"stormtop/metrics"
	"stormtop/sources/scrape"
)

// The runtime keys of Envoy's own retries, and of the fault filter that refuses every resend.
const ownRetriesKey, allResendsKey = "upstream.use_retry", "refuse.resends"

var (
	callerKey  = regexp.MustCompile(`^fault\.http\.(.+)\.(\d?)\.abort\.abort_percent$`)
	clusterCap = regexp.MustCompile(`(?m)^(.+)::default_priority::max_requests::(\d+)$`)
)

type envoy struct {
	target        *scrape.Target
	header, admin string

	perCaller, allResends bool
	runtime               []byte // as last read; the switches change only with it or the configuration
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
	text, err := e.target.Get(ctx, e.admin+"/runtime")
	if err != nil {
		return nil, fmt.Errorf("/runtime: %w", err)
	} else if e.runtime != nil && bytes.Equal(text, e.runtime) {
		return e.switches, nil
	}
	var r runtime
	if json.Unmarshal(text, &r) != nil {
		return nil, errors.New("/runtime is not Envoy's")
	}
	e.switches = nil
	if r.admin = e.adminLayer(ctx, r.Layers); r.admin >= 0 {
		clusters, err := e.target.Get(ctx, e.admin+"/clusters")
		if err != nil {
			return nil, fmt.Errorf("/clusters: %w", err)
		}
		e.switches = append(e.refusals(r), e.caps(r, clusters)...)
	}
	e.runtime = bytes.Clone(text)
	return e.switches, nil
}

// A runtime is the overrides in each of Envoy's layers. A later layer wins.
type runtime struct {
	Layers  []string
	Entries map[string]struct {
		Values []string `json:"layer_values"`
		Final  string   `json:"final_value"`
	}
	admin int // the layer that commands write to
}

func number(text string) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	return metrics.Unknown()
}

func (r runtime) value(key string) float64 { return number(r.Entries[key].Final) }

// setting returns the switch with the admin layer's value for its key. It returns none if
// a command would be overruled by a later layer, or could not put that value back.
func (r runtime) setting(s metrics.Switch, key string) []metrics.Switch {
	values := r.Entries[key].Values
	if r.admin < len(values) {
		s.Setting = number(values[r.admin])
		if strings.Join(values[r.admin+1:], "") != "" || values[r.admin] != "" && s.Setting != math.Round(s.Setting) {
			return nil
		}
	}
	return []metrics.Switch{s}
}

// adminLayer is the place of that layer, which may have any name, or negative if there is none.
func (e *envoy) adminLayer(ctx context.Context, layers []string) int {
	if at := slices.Index(layers, "admin"); at >= 0 || len(layers) == 0 {
		return at
	}
	dump, _ := e.target.Get(ctx, e.admin+"/config_dump?mask=bootstrap.layered_runtime")
	for _, layer := range gjson.GetBytes(dump, "configs.0.bootstrap.layered_runtime.layers").Array() {
		if layer.Get("admin_layer").Exists() {
			return slices.Index(layers, layer.Get("name").Str)
		}
	}
	return -1
}

func (e *envoy) refusals(r runtime) []metrics.Switch {
	all := r.setting(found(metrics.OwnRetriesOff, e.admin, "", r.value(ownRetriesKey) == 0), ownRetriesKey)
	if e.allResends {
		all = append(all, r.setting(found(metrics.AllResends, e.admin, allResendsKey, r.value(allResendsKey) > 0), allResendsKey)...)
	}
	if !e.perCaller {
		return all
	}
	var resends, calls []string
	for key := range r.Entries {
		switch m := callerKey.FindStringSubmatch(key); {
		case m == nil || !(r.value(key) > 0):
		case m[2] > "0":
			resends = append(resends, m[1])
		default:
			calls = append(calls, m[1])
		}
	}
	return slices.Concat(all, listing(metrics.CallerResends, e.admin, "", resends), listing(metrics.CallerCalls, e.admin, "", calls))
}

func (e *envoy) caps(r runtime, clusters []byte) (all []metrics.Switch) {
	for _, m := range clusterCap.FindAllSubmatch(clusters, -1) {
		s := found(metrics.InFlightCap, e.admin, "", false)
		s.Route, s.Value = string(m[1]), number(string(m[2]))
		all = append(all, r.setting(s, "circuit_breakers."+s.Route+".default.max_requests")...)
	}
	slices.SortFunc(all, func(a, b metrics.Switch) int { return strings.Compare(a.Route, b.Route) })
	return all
}
