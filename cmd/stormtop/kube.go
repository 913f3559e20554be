package main

import (
	"cmp"
	"context"
	"errors"

	"stormtop/sources/config"
	"stormtop/sources/kube"

	"github.com/spf13/cobra"
)

// kubeFlags name a cluster and the pods to look among, as kubectl's do.
type kubeFlags struct {
	on                           bool
	context, namespace, selector string
}

func (k *kubeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&k.on, "kube", false, "find engines and proxies among the pods of a Kubernetes namespace")
	flags.StringVarP(&k.namespace, "namespace", "n", "", "with --kube, the `NAMESPACE` (default the context's)")
	flags.StringVarP(&k.selector, "selector", "l", "", "with --kube, only the pods with these `LABELS`, such as app=vllm")
	flags.StringVar(&k.context, "context", "", "with --kube, the `NAME` of a kubeconfig context (default the current one)")
}

func (k *kubeFlags) given() bool { return *k != kubeFlags{} }

func (l *liveFlags) openCluster(ctx context.Context, s *session, conf config.Config, args []string) (err error) {
	switch {
	case !l.kube.on:
		return errors.New("-n, -l and --context pick pods, so they need --kube")
	case len(args) > 0 || l.prometheus.given():
		return errors.New("--kube finds its own targets, so give no address or Prometheus; -n and -l pick among the pods")
	}
	if s.cluster, err = kube.Open(ctx, l.kube.context, l.kube.namespace, l.kube.selector); err != nil {
		return err
	}
	s.interval = cmp.Or(l.interval, conf.Interval, s.cluster.Interval())
	return nil
}
