package dialect_test

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

func gpusOnPage(text []byte) string {
	var f page.Fetch
	new(page.Parser).Fill(&f, http.StatusOK, text)
	r := dialect.Read(f)
	return fmt.Sprint(r.Product, r.GPUs)
}

func TestDCGMSharedGPUsInstancesAndBlanks(t *testing.T) {
	got := gpusOnPage([]byte(`
DCGM_FI_DEV_GPU_UTIL{gpu="0",modelName="H100",hostname="n1",pod="a"} 50
DCGM_FI_DEV_GPU_UTIL{gpu="0",modelName="H100",hostname="n1",pod="b"} 50
DCGM_FI_DEV_POWER_USAGE{gpu="0",modelName="H100",hostname="n1"} 9223372036854775794
DCGM_FI_DEV_CLOCK_THROTTLE_REASONS{gpu="0",modelName="H100",hostname="n1"} 32
DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1",GPU_I_ID="3",modelName="A100",hostname="n1"} 0.25
`))
	want := "dcgm-exporter[{0 H100 n1 0.5 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN [thermal limit]}" +
		" {1/3 A100 n1 0.25 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN []}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDCGMRealPage(t *testing.T) {
	page, err := os.ReadFile("../../../shared/samples/proxies/dcgm-exporter-t4-excerpt.prom")
	if err != nil {
		t.Skip("needs the sample pages in ../shared/samples")
	}
	want := fmt.Sprint("dcgm-exporter[{0 Tesla T4 host-1 0 NaN NaN NaN 0 ", float64(15109<<20), " 8.969 NaN 300 NaN 405 25 []}]")
	if got := gpusOnPage(page); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
