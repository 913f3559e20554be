package dialect_test

import (
	"regexp"
	"strings"
	"testing"

	"stormtop/metrics"
)

const envoyPage = `envoy_server_live 1
envoy_cluster_upstream_rq_total{envoy_cluster_name="llm"} 30
envoy_cluster_upstream_rq_retry{envoy_cluster_name="llm"} 10
envoy_cluster_upstream_rq{envoy_cluster_name="llm",envoy_response_code="200"} 12
envoy_cluster_upstream_rq{envoy_cluster_name="llm",envoy_response_code="504"} 5
envoy_cluster_upstream_rq_xx{envoy_cluster_name="llm",envoy_response_code_class="2"} 12
envoy_cluster_upstream_rq_xx{envoy_cluster_name="llm",envoy_response_code_class="5"} 5
envoy_cluster_external_upstream_rq_xx{envoy_cluster_name="llm",envoy_response_code_class="2"} 12
envoy_cluster_upstream_rq_active{envoy_cluster_name="llm"} 3
`

// collected is a page as an OpenTelemetry collector passes it on, given the ends of its counters' names.
func collected(text, counters string) string {
	return regexp.MustCompile(`(`+counters+`)([{ ])`).ReplaceAllString(text, "${1}_total$2")
}

func TestEnvoyReadsAlikeUnderEverySpelling(t *testing.T) {
	istio := strings.NewReplacer("envoy_cluster_name", "cluster_name", "envoy_response", "response", "_rq_xx", "_rq", `"2"`, `"2xx"`, `"5"`, `"5xx"`).Replace(envoyPage) +
		`envoy_cluster_upstream_rq_total{cluster_name="xds-grpc"} 4`
	dotted := func(rest string) string {
		return regexp.MustCompile(`(?m)^envoy_cluster_`).ReplaceAllString(envoyPage, "${0}"+rest+"_")
	}
	for text, route := range map[string]string{envoyPage: "llm", istio: "llm", dotted("1"): "llm.1", dotted("5_7b"): "llm.5?7b"} {
		for _, text := range []string{text, collected(text, "_rq|_retry|_xx")} {
			r := wantGist(t, text, "Envoy; "+route+" 20/30/12")
			wantRoles(t, r.Routes[0].Values, roleValues{metrics.Failures: 5, metrics.InFlight: 3})
		}
	}
	wantGist(t, envoyPage+`envoy_cluster_5_upstream_rq_active{envoy_cluster_name="llm"} 0
envoy_cluster_5_upstream_rq_total{envoy_cluster_name="llm"} 7
envoy_cluster_5_upstream_rq_retry{envoy_cluster_name="llm"} 0`, "Envoy; llm 20/30/12; llm.5 7/7/0")
}
