package callerlog

import (
	"fmt"
	"strings"
	"testing"

	"stormtop/metrics"
	"stormtop/sources/page"
)

func TestARenamedCallerIsNowhere(t *testing.T) {
	pageOf := func(target, name string, labels ...page.Label) page.Fetch {
		return page.Fetch{Target: target, Layout: page.NewLayout([]page.Series{{Name: name, Labels: labels}})}
	}
	label := func(name, value string) page.Label { return page.Label{Name: name, Value: value} }
	cases := []struct {
		page.Fetch
		want string
	}{
		{page.Fetch{Note: "Merger/2.1 again; told merger's owner, not the mergers"}, "caller-1 again; told caller-1's owner, not the mergers"},
		{page.Fetch{Hints: metrics.Hints{Routes: map[string]string{"chat": "lab"}}}, "map[caller-2:lab]"},
		{pageOf("log:merger.log", "stormtop_caller_tries", label("caller", "merger/2.1")), "log:caller-1.log [{stormtop_caller_tries [{caller caller-1}]}]"},
		{pageOf("a", "stormtop_switch", label("caller", "chat"), label("key", "/etc/resends.acl")), "[{caller caller-2} {key /etc/resends.acl}]"},
		{pageOf("b", "envoy_http_fault_1_2_aborts_injected", label("envoy_fault_downstream_cluster", "merger/2")),
			"{envoy_http_fault_2_aborts_injected [{envoy_fault_downstream_cluster caller-1}]}"},
		{pageOf("c", "http_requests_total", label("handler", "/v1/chat/completions"), label("source_app", "chat")), "[{handler /v1/chat/completions} {source_app caller-2}]"},
	}
	var r Renamer
	for _, c := range cases {
		r.Learn(c.Fetch)
	}
	for _, c := range cases {
		f := r.Rename(c.Fetch)
		got := fmt.Sprint(f.Note, f.Hints.Routes)
		if f.Layout != nil {
			got = fmt.Sprint(f.Target, " ", f.Layout.Series)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
