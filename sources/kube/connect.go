package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-logr/logr"
	"github.com/prometheus/common/config"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for auth-provider: oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"stormtop/sources/internal/httpx"
)

// A name from outside becomes part of a path only if it has this form.
var objectName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)

// connect finds the cluster as kubectl does: in a kubeconfig, or else around this pod.
func connect(kubeContext, namespace string) (*api, error) {
	klog.SetLogger(logr.Discard()) // it would write over the dashboard
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // they copy files
	overrides := &clientcmd.ConfigOverrides{CurrentContext: kubeContext}
	overrides.Context.Namespace = namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	access, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, pick a --context, or run stormtop in a pod")
	}
	if err != nil {
		return nil, err
	}
	if access.ExecProvider != nil {
		access.ExecProvider.StdinUnavailable, access.ExecProvider.StdinUnavailableMessage = true, "log in with kubectl first"
	}
	a := &api{client: &http.Client{CheckRedirect: stayOnPod}}
	if a.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	if !objectName.MatchString(a.namespace) {
		return nil, fmt.Errorf("%q is not the name of a namespace", a.namespace)
	}
	if a.server, _, err = rest.DefaultServerUrlFor(access); err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(access)
	if err != nil {
		return nil, err
	}
	a.client.Transport = impatient{transport}

	// With no kubeconfig this is a pod, which can reach the others without the API server.
	if files, _ := loader.RawConfig(); len(files.Clusters) == 0 {
		a.direct, err = httpx.NewClient(config.DefaultHTTPClientConfig)
	}
	return a, err
}

var (
	unreadableFile = regexp.MustCompile(`error loading config file ("[^"]*"):(?: yaml:( line \d+))?`)
	userOfURL      = regexp.MustCompile(`[^\s"]*@`)
)

// withoutSecrets words an error of connect. The library's can quote a kubeconfig, tokens and all.
func withoutSecrets(err error) string {
	if file := unreadableFile.FindStringSubmatch(err.Error()); file != nil {
		return oneLine("cannot load " + file[1] + file[2] + "; kubectl config view says why")
	}
	return oneLine(userOfURL.ReplaceAllStringFunc(err.Error(), func(text string) string {
		if strings.Contains(text, ":") {
			return ""
		}
		return text // a context's name may have an @
	}))
}

// impatient gives up on a request when its context ends. The library's
// transport does not, while it waits for a credential plugin.
type impatient struct{ http.RoundTripper }

func (t impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	type answer struct {
		response *http.Response
		err      error
	}
	answered := make(chan answer)
	ctx := request.Context()
	go func() {
		response, err := t.RoundTripper.RoundTrip(request)
		select {
		case answered <- answer{response, err}:
		case <-ctx.Done():
			if err == nil {
				response.Body.Close()
			}
		}
	}()
	select {
	case a := <-answered:
		return a.response, a.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
