package main

import (
	"errors"

	"stormtop/sources/config"
	"stormtop/sources/prom"

	"github.com/spf13/cobra"
)

// fleetFlags name a Prometheus and the part of it to read.
type fleetFlags struct{ address, selector, tenant string }

func (f *fleetFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "prometheus", "", "read the engines that the Prometheus at this `URL` scrapes")
	flags.StringVar(&f.selector, "select", "", "only its targets that match these `LABELS`, such as '{namespace=\"llm\"}'")
	flags.StringVar(&f.tenant, "tenant", "", "the tenant `ID` for Mimir, Cortex or Thanos")
}

func (f *fleetFlags) given() bool { return *f != fleetFlags{} }

var errNoPrometheus = errors.New("say which Prometheus to read, with --prometheus URL or in a --config file")

func (f *fleetFlags) open(conf config.Config) (*prom.Fleet, error) {
	fleet, err := conf.Fleet(f.address, f.selector, f.tenant)
	if err == nil && fleet == nil {
		err = errNoPrometheus
	}
	return fleet, err
}
