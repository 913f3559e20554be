package plan

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

type planJSON struct {
	Pool         string   `json:"pool"`
	Engines      int      `json:"engines"`
	Capacity     *float64 `json:"capacity_per_s"`
	Low          *float64 `json:"capacity_low_per_s"`
	High         *float64 `json:"capacity_high_per_s"`
	Observed     bool     `json:"saturation_observed"`
	Limit        *string  `json:"limit"`
	Calls        *float64 `json:"calls_per_s"`
	Headroom     *float64 `json:"headroom_share"`
	MaxWait      float64  `json:"max_wait_s"`
	RateForWait  *float64 `json:"safe_rate_per_s"`
	Replicas     *float64 `json:"replicas_needed"`
	Timeout      *float64 `json:"caller_timeout_s"`
	TippingQueue *float64 `json:"tipping_queue"`
	HealingRate  *float64 `json:"healing_rate_per_s"`
	LongestStall *float64 `json:"longest_stall_s"`
	AlwaysHeals  bool     `json:"always_heals"`
	Sessions     *float64 `json:"sessions_that_fit"`
	ColdCapacity *float64 `json:"cold_capacity_per_s"`
	Needs        []string `json:"needs"`
	WhatIf       object   `json:"what_if"`
	Survey       object   `json:"survey"`
}

// number is null if it is unknown, and has three decimals otherwise.
func number(v float64) *float64 {
	if !metrics.Known(v) {
		return nil
	}
	return new(math.Round(v*1e3) / 1e3)
}

// WriteJSON writes the first plan's fields, and every plan under "pools".
func WriteJSON(w io.Writer, plans []recipes.Plan) error {
	var all struct {
		planJSON
		Pools []planJSON `json:"pools"`
	}
	for _, p := range plans {
		out := planJSON{
			Pool: format.Clean(p.Pool), Engines: p.Engines,
			Capacity: number(p.Capacity), Low: number(p.Low), High: number(p.High), Observed: p.Observed,
			Calls: number(p.Calls), Headroom: number(p.Headroom),
			MaxWait: p.MaxWait.Seconds(), RateForWait: number(p.RateForWait), Replicas: number(p.Replicas),
			Timeout: number(p.Timeout), TippingQueue: number(p.TippingQueue), HealingRate: number(p.HealingRate),
			LongestStall: number(p.LongestStall), AlwaysHeals: math.IsInf(p.LongestStall, 1),
			Sessions: number(p.Sessions), ColdCapacity: number(p.ColdCapacity),
			Needs: append([]string{}, p.Needs...), WhatIf: AnswerObject(p.Answer), Survey: surveyObject(p.Survey),
		}
		if p.Limit != "" {
			out.Limit = new(string(p.Limit))
		}
		all.Pools = append(all.Pools, out)
	}
	if len(plans) > 0 {
		all.planJSON = all.Pools[0]
	}
	return json.NewEncoder(w).Encode(all)
}

// WriteLittlesLaw writes the three quantities.
func WriteLittlesLaw(w io.Writer, law recipes.LittlesLaw, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(map[string]float64{"rate_per_s": law.Rate, "latency_s": law.Latency, "concurrency": law.Concurrency})
	}
	_, err := fmt.Fprintf(w, "Little's law: concurrency = rate x latency\n  rate         %.6g calls/s\n  latency      %.6g s\n  concurrency  %.6g in flight, on average\n",
		law.Rate, law.Latency, law.Concurrency)
	return err
}
