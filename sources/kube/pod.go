package kube

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// A pod is the few fields that are read. Its environment, which may hold keys, is not among them.
type pod struct {
	Metadata struct {
		Name, UID, ResourceVersion, DeletionTimestamp string
		Annotations                                   struct {
			Port   string `json:"prometheus.io/port"`
			Path   string `json:"prometheus.io/path"`
			Scheme string `json:"prometheus.io/scheme"`
		}
	}
	Spec struct {
		NodeName   string
		Containers []container
	}
	Status struct {
		Phase, Reason, PodIP string
		StartTime            time.Time
		Conditions           []condition
		ContainerStatuses    []containerStatus
	}
}

type container struct {
	Name, Image   string
	Command, Args []string
	Ports         []struct {
		Name, Protocol string
		ContainerPort  int
	}
	Resources struct{ Limits map[string]string }
}

type condition struct {
	Type, Status       string
	LastTransitionTime time.Time
}

type containerStatus struct {
	Name         string
	RestartCount int
	State        struct{ Waiting struct{ Reason string } }
	LastState    struct{ Terminated struct{ Reason string } }
}

// A member is a container that may have a page to read.
type member struct {
	target       string // kube://NODE/NAMESPACE#NAME, so that a node's GPUs are tied to its engines
	name         string
	pod, uid, ip string
	prospect

	trouble  string    // what Kubernetes knows to be wrong with it
	starting time.Time // since when, if it has never been ready or restarted
	leaving  bool
	failed   bool // for good, so its address may be another pod's by now
}

// members are those of a pod that has started and not completed, ready or not.
func (p *pod) members(namespace string) (members []*member) {
	_, err := netip.ParseAddr(p.Status.PodIP)
	failed := p.Status.Phase == "Failed"
	if err != nil && !failed || p.Status.Phase == "Succeeded" || !objectName.MatchString(p.Metadata.Name) {
		return nil
	}
	for _, found := range p.prospects() {
		m := &member{name: p.Metadata.Name, pod: p.Metadata.Name, uid: p.Metadata.UID, ip: p.Status.PodIP, prospect: found}
		m.leaving, m.failed = p.Metadata.DeletionTimestamp != "", failed
		if len(members) > 0 {
			m.name += "/" + found.container
		}
		m.target = (&url.URL{Scheme: "kube", Host: cmp.Or(p.Spec.NodeName, "unknown"), Path: namespace, Fragment: m.name}).String()
		m.trouble, m.starting = p.health(found.container)
		members = append(members, m)
	}
	return members
}

func (p *pod) health(container string) (trouble string, starting time.Time) {
	var status containerStatus
	if at := slices.IndexFunc(p.Status.ContainerStatuses, func(s containerStatus) bool { return s.Name == container }); at >= 0 {
		status = p.Status.ContainerStatuses[at]
	}
	at := slices.IndexFunc(p.Status.Conditions, func(c condition) bool { return c.Type == "Ready" && c.Status != "True" })
	if at < 0 {
		return "", time.Time{}
	}
	trouble = cmp.Or(p.Status.Reason, status.State.Waiting.Reason, "not ready")
	if ended := status.LastState.Terminated.Reason; ended != "" {
		trouble += ", last ended as " + ended
	}
	// The kubelet first sets the condition as it starts the pod.
	neverReady := p.Status.Conditions[at].LastTransitionTime.Sub(p.Status.StartTime) < 2*time.Second
	if neverReady && status.RestartCount == 0 && slices.Contains([]string{"not ready", "PodInitializing", "ContainerCreating"}, trouble) {
		starting = p.Status.StartTime
	}
	return oneLine(trouble), starting
}
