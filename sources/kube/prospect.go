package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stormtop/sources/scrape"
)

// A kind is what a container seems to be, before its page is read.
type kind uint8

const (
	engine  kind = iota
	gpuUser      // by an unknown name
	proxy        // or an exporter
	stranger
)

// products are known by a container's image, name or program. The first match
// wins, since routers are often run from their engine's image.
var products = []struct {
	words  *regexp.Regexp
	kind   kind
	ports  []int // where its page usually is
	relays bool  // its other ports carry traffic, and would pass our requests on
}{
	{regexp.MustCompile(`envoy|istio-proxy|istio/proxyv2`), proxy, []int{9901, 15090, 19001}, true},
	{regexp.MustCompile(`haproxy`), proxy, []int{8404, 8405}, true},
	{regexp.MustCompile(`nginx`), proxy, []int{9113}, true},
	{regexp.MustCompile(`sglang.router|sgl-model-gateway|vllm-router`), proxy, []int{29000}, false},
	{regexp.MustCompile(`litellm`), proxy, []int{4000}, false},
	{regexp.MustCompile(`dcgm-exporter`), proxy, []int{9400}, false},
	{regexp.MustCompile(`bifrost|lmstack-router|dynamo.frontend|inference-scheduler|\bepp\b`), proxy, nil, false},
	{regexp.MustCompile(`tritonserver`), engine, []int{8002}, false},
	{regexp.MustCompile(`sglang`), engine, []int{30000}, false},
	{regexp.MustCompile(`text-generation-(inference|launcher)`), engine, []int{80, 3000}, false},
	{regexp.MustCompile(`llama[.-](cpp|server)`), engine, []int{8080}, false},
	{regexp.MustCompile(`vllm|trtllm|tensorrt-?llm|/nim/|llm-d-cuda|dynamo`), engine, []int{8000}, false},
}

var (
	metricsPort = regexp.MustCompile(`metrics|prom|^(system|stats|admin)$`)
	portFlag    = regexp.MustCompile(`(?:^|\s)--port[ =](\d+)`)
	// A path among the arguments may be a model or a file of any name.
	programs = regexp.MustCompile(`(?:^|\s)(?:/[\w/]*bin/)?(vllm|sglang|dynamo|trtllm|tritonserver|litellm|llama-server|text-generation-launcher)[\w.-]*`)
)

// A place is where a page may be.
type place struct {
	scheme string
	port   int
	path   string // empty for the usual ones
	stated bool   // by the pod, rather than being the product's default
}

// A prospect is a container and its places, likeliest first.
type prospect struct {
	container string
	kind      kind
	relays    bool
	places    []place
}

// prospects lists the containers that are worth a request, engines first. Ports that
// nothing marks as serving a page are left alone, since they may speak anything.
func (p *pod) prospects() (all []prospect) {
	for _, c := range p.Spec.Containers {
		// A mesh's sidecar counts the calls that a gateway has counted already.
		if sidecar := c.Name == "istio-proxy" && len(p.Spec.Containers) > 1; !sidecar && c.Name != "stormtop" {
			all = append(all, c.prospect())
		}
	}
	slices.SortStableFunc(all, func(a, b prospect) int { return cmp.Compare(a.kind, b.kind) })
	if note := p.Metadata.Annotations; len(all) > 0 {
		if port, err := strconv.ParseUint(note.Port, 10, 16); err == nil {
			at := place{"http", int(port), note.Path, true}
			if note.Scheme == "https" {
				at.scheme = "https"
			}
			owner := &all[max(0, slices.IndexFunc(all, func(c prospect) bool { return c.has(at.port) }))]
			owner.places = slices.Compact(slices.Insert(owner.places, 0, at))
		}
	}
	all = slices.DeleteFunc(all, func(c prospect) bool { return len(c.places) == 0 })
	// An unknown sidecar may pass on its engine's page, which would be counted twice.
	if len(all) > 1 && all[0].kind < proxy {
		all = append(all[:1], slices.DeleteFunc(all[1:], func(c prospect) bool { return c.kind == stranger })...)
	}
	return all
}

func (p *prospect) has(port int) bool {
	return slices.ContainsFunc(p.places, func(at place) bool { return at.port == port })
}

func (c *container) prospect() prospect {
	p := prospect{container: c.Name, kind: stranger}
	for resource, amount := range c.Resources.Limits {
		if amount != "0" && (strings.Contains(resource, "gpu") || strings.Contains(resource, "/mig-")) {
			p.kind = gpuUser
		}
	}
	command := strings.Join(slices.Concat(c.Command, c.Args), " ")
	words := strings.ToLower(strings.Join(append(programs.FindAllString(command, -1), c.Image, c.Name), " "))
	var usual []int
	for _, product := range products {
		if product.words.MatchString(words) && (product.kind == engine || p.kind != gpuUser) {
			p.kind, usual, p.relays = product.kind, product.ports, product.relays
			break
		}
	}

	// The workers of an engine on several nodes often declare their leader's port.
	headless := strings.Contains(command, "--headless")
	add := func(port int, stated bool) {
		if 0 < port && port < 1<<16 && !p.has(port) {
			p.places = append(p.places, place{scheme: "http", port: port, stated: stated && !headless})
		}
	}
	declared := func(wanted func(name string, port int) bool) {
		for _, port := range c.Ports {
			if cmp.Or(port.Protocol, "TCP") == "TCP" && wanted(port.Name, port.ContainerPort) {
				add(port.ContainerPort, true)
			}
		}
	}
	declared(func(name string, port int) bool { return metricsPort.MatchString(name) || slices.Contains(usual, port) })
	if !p.relays {
		serves := p.kind != stranger
		if flag := portFlag.FindStringSubmatch(command); flag != nil && serves {
			port, _ := strconv.Atoi(flag[1])
			add(port, true)
		}
		declared(func(name string, port int) bool {
			return scrape.IsUsualPort(port) || serves && (len(c.Ports) == 1 || strings.HasPrefix(name, "http"))
		})
	}
	for _, port := range usual {
		add(port, false)
	}
	return p
}
