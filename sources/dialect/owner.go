package dialect

// owners maps the start of a series' name to a product. Series of the process
// and its web server, such as python_gc_ and http_, belong to the page around them.
var owners = []struct{ prefix, owner string }{
	{"vllm:", "vllm"}, {"ray_", "ray"}, {"kserve_", "kserve"}, {"num_requests_running", "nim"},
	{"vllm_", "vllm"}, {"sglang", "sglang"}, {"tgi_", "tgi"}, {"llamacpp", "llama.cpp"},
	{"envoy_", "envoy"}, {"haproxy_", "haproxy"}, {"nginx_", "nginx"}, {"litellm_", "litellm"}, {"bifrost_", "bifrost"},
	{"trtllm_", "trtllm"}, {"nv_trt_llm_", "triton"}, {"dynamo_frontend_", "dynamo"}, {"smg_", "smg"},
	{"llm_d_epp_", "epp"}, {"inference_", "epp"}, {"DCGM_", "dcgm"},
}

// Owner names the product that a series belongs to, or is empty.
func Owner(name []byte) string {
	for _, o := range owners {
		if len(name) >= len(o.prefix) && string(name[:len(o.prefix)]) == o.prefix {
			return o.owner
		}
	}
	return ""
}
