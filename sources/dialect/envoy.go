package dialect

import (
	"regexp"
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

const (
	envoyCluster  = "envoy_cluster_"
	envoyUpstream = envoyCluster + "upstream_"
)

// Istio hides the statistics that it was not asked for, so the rare ones count as zero.
func envoyEvents(names ...string) term {
	terms := make([]term, len(names))
	for i, name := range names {
		terms[i] = counter(envoyUpstream + name).orZero()
	}
	return plus(terms...)
}

// envoyResponses reads the classes under Envoy's tags, then under Istio's, which share a name with the exact codes.
func envoyResponses(classes ...string) term {
	inClass := func(label string) filter {
		return func(s page.Series) bool {
			return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(s.Label(label), class) })
		}
	}
	return first(
		counter(envoyUpstream+"rq_xx", inClass("envoy_response_code_class")),
		counter(envoyUpstream+"rq", inClass("response_code_class")),
	).orZero()
}

// envoyAllCodes tells the attempts from the responses, which get the same name from an OpenTelemetry collector.
func envoyAllCodes(s page.Series) bool {
	return !slices.ContainsFunc(s.Labels, func(l page.Label) bool { return strings.Contains(l.Name, "response_code") })
}

var (
	envoyAttempts = sum(envoyUpstream+"rq_total", envoyAllCodes)
	envoyRefusals = envoyEvents("rq_pending_overflow", "rq_active_overflow")
	envoyWaiting  = sum(envoyUpstream + "rq_pending_active")
)

var envoy = proxy{
	product:   "Envoy",
	signature: append([]string{"envoy_server_live"}, envoyAttempts.names...),
	tidy:      nameClusters,
	route:     "cluster",
	isRoute:   envoyAttempts,
	roles: roles{
		// A listener's count of calls names no cluster. A cluster's calls are
		// all its tries, sent or not, less the retries.
		metrics.Calls: plus(
			envoyAttempts, envoyRefusals, envoyWaiting.orZero(),
			envoyEvents("rq_pending_failure_eject", "rq_cancelled", "cx_none_healthy"),
		).minus(counter(envoyUpstream + "rq_retry")),
		metrics.Attempts:  envoyAttempts,
		metrics.Successes: envoyResponses("2"),
		metrics.Failures:  envoyResponses("4", "5"),
		metrics.Timeouts:  envoyEvents("rq_timeout", "rq_per_try_timeout", "rq_per_try_idle_timeout"),
		metrics.Refusals:  envoyRefusals,
		metrics.Waiting:   envoyWaiting,
		metrics.InFlight:  plus(sum(envoyUpstream+"rq_active"), envoyWaiting.orZero()),
	},
	quirks: metrics.PassesHangUps,
}

// DottedCluster matches one series of each Envoy cluster that has a dot in its
// name. The label ends at that dot, and the rest joins the series' name. Only a
// cluster has this gauge, and none of its subtotals, such as retry or external.
const DottedCluster = envoyCluster + "(.+)" + envoyActive

const envoyActive = "_upstream_rq_active"

var envoyDotted = regexp.MustCompile("^" + DottedCluster + "$")

// Istio's own clusters are always busy, and would hide which one leads to the engines.
var istioClusters = []string{"xds-grpc", "sds-grpc", "prometheus_stats", "agent", "zipkin", "BlackHoleCluster"}

// nameClusters labels each cluster's series with its whole name. In the part
// after a dot, every sign has become an underscore, so it is written as a ?.
func nameClusters(p rows) (tidy rows) {
	label := firstLabel([]string{"envoy_cluster_name", "cluster_name"})
	dotted := map[[2]string]bool{}
	for _, r := range p {
		if !strings.HasSuffix(r.Name, envoyActive) { // the pattern is slow, and a page has thousands of names
			continue
		}
		if m := envoyDotted.FindStringSubmatch(r.Name); m != nil {
			dotted[[2]string{label(r.Series), m[1]}] = true
		}
	}
	for _, r := range p {
		if !strings.HasPrefix(r.Name, "envoy_") {
			continue
		}
		name := label(r.Series)
		if rest, series, _ := strings.Cut(strings.TrimPrefix(r.Name, envoyCluster), "_upstream_"); dotted[[2]string{name, rest}] {
			r.Name, name = envoyUpstream+series, name+"."+strings.ReplaceAll(rest, "_", "?")
		}
		if !slices.Contains(istioClusters, name) {
			r.Labels = slices.Concat([]page.Label{{Name: "cluster", Value: name}}, r.Labels)
			tidy = append(tidy, r)
		}
	}
	return tidy
}
