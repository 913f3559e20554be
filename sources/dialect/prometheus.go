package dialect

import (
	"stormtop/metrics"
	"stormtop/sources/page"
)

var (
	prometheusHealth = health{"Prometheus", "stormtop_prometheus_answers"}
	kubernetesHealth = health{"Kubernetes", "stormtop_kubernetes_answers"}

	// AnsweringLayout is the page with which a Prometheus is reported to be well.
	AnsweringLayout = page.NewLayout([]page.Series{{Name: prometheusHealth.series}})
	// ClusterLayout is the same for a Kubernetes API server.
	ClusterLayout = page.NewLayout([]page.Series{{Name: kubernetesHealth.series}})
)

// A health is the dialect of such a page.
type health struct{ product, series string }

func (h health) name() string { return h.product }

func (health) behind([]metrics.Role, []metrics.Distribution) []string { return nil }

func (h health) bind(p rows) page.Reader {
	if !p.has(h.series) {
		return nil
	}
	return func([]float64, *metrics.Reading) {}
}
