package kube

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestWhereAPodIsAsked(t *testing.T) {
	const gpu = `"resources":{"limits":{"nvidia.com/gpu":"1"}}`
	for _, c := range []struct{ name, annotations, containers, want string }{
		{"an engine's default", ``, `{"image":"vllm/vllm-openai:v1"}`, "p 8000?"},
		{"its flag, in a shell", ``, `{"image":"x","args":["-c","exec vllm serve m --port=8200"]}`, "p 8200 8000?"},
		{"a model's name is no program", ``, `{"image":"x","args":["cp","/models/vllm-nginx"]}`, ""},
		{"a router in its engine's image", ``, `{"image":"lmsysorg/sglang","args":["-m","sglang_router.launch_router"]}`, "p 29000?"},
		{"a GPU in an unknown image", ``, `{"image":"envoy-team/serve",` + gpu + `,"ports":[{"containerPort":7000}]}`, "p 7000"},
		{"Triton's metrics before its API", ``, `{"image":"tritonserver","ports":[{"containerPort":8000},{"containerPort":8002}]}`, "p 8002 8000"},
		{"a proxy's traffic port", ``, `{"image":"envoy","ports":[{"containerPort":8080},{"name":"admin","containerPort":9902}]}`, "p 9902 9901? 15090? 19001?"},
		{"a worker with no server", ``, `{"image":"vllm","args":["--headless"],"ports":[{"containerPort":8000}]}`, "p 8000?"},
		{"a database", ``, `{"image":"postgres","ports":[{"containerPort":5432}]}`, ""},
		{"UDP", ``, `{"image":"x","ports":[{"name":"metrics","containerPort":8125,"protocol":"UDP"}]}`, ""},
		{"an annotation", `"prometheus.io/port":"81","prometheus.io/path":"/m"`, `{"image":"x"}`, "p 81/m"},
		{"a bad annotation", `"prometheus.io/port":"81/../x"`, `{"image":"x"}`, ""},
		{"a mesh", `"prometheus.io/port":"15020"`, `{"name":"istio-proxy","image":"istio/proxyv2"},{"image":"vllm"}`, "p 15020 8000?"},
		{"its gateway", ``, `{"name":"istio-proxy","ports":[{"name":"http-envoy-prom","containerPort":15090}]}`, "p 15090 9901? 19001?"},
		{"sidecars", ``, `{"name":"lb","image":"haproxy"},{"image":"auth","ports":[{"containerPort":8080}]},{"image":"vllm"}`, "p 8000? p/lb 8404? 8405?"},
	} {
		var p pod
		text := fmt.Sprintf(`{"metadata":{"name":"p","annotations":{%s}},"spec":{"containers":[%s]},"status":{"podIP":"192.0.2.1"}}`, c.annotations, c.containers)
		if err := json.Unmarshal([]byte(text), &p); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, m := range p.members("llm") {
			got = append(got, m.name)
			for _, at := range m.places {
				got = append(got, fmt.Sprint(at.port, at.path, map[bool]string{false: "?"}[at.stated]))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}
