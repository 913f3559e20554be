package dialect

import (
	"regexp"
	"slices"

	"stormtop/sources/page"
)

// listRoutes take several inputs in one call, and make an engine request of each.
var listRoutes = []string{
	"/v1/completions", "/v1/chat/completions/batch", "/v1/embeddings", "/v2/embed", "/encode", "/pooling", "/classify", "/v1/classify",
	"/score", "/v1/score", "/generative_scoring", "/rerank", "/v1/rerank", "/v2/rerank", "/invocations",
	"/v1/audio/transcriptions", "/v1/audio/translations", // a long recording is cut into parts
}

// inferenceRoutes are the HTTP paths on which a call becomes engine requests.
var inferenceRoutes = append([]string{
	"/v1/chat/completions", "/v1/responses", "/v1/messages", "/cohere/v2/chat", "/generate", "/inference/v1/generate",
	"/api/chat", "/api/generate", "/vertex_generate", "/v1/decisions", "/v1/systemone",
}, listRoutes...)

// IsInferenceRoute reports whether a call to the HTTP path becomes engine requests.
func IsInferenceRoute(path []byte) bool { return slices.Contains(inferenceRoutes, string(path)) }

// sglangControl matches the routes to which SGLang takes a POST that is no inference.
var sglangControl = regexp.MustCompile(`_|tokenize$|/show$|^/(dumper|hicache|health|metrics)`)

// sglangInference allows for the routes that SGLang's environment can rename.
func sglangInference(s page.Series) bool {
	path := s.Label("endpoint")
	return slices.Contains(inferenceRoutes, path) || s.Label("method") == "POST" && !sglangControl.MatchString(path)
}
