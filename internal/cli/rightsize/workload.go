package rightsize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
)

type builtInKind struct {
	apiVersion, shortName string
	// intermediate kinds count as their owner, if they have one.
	intermediate bool
}

var builtInKinds = map[string]builtInKind{
	"Deployment":            {"apps/v1", "deploy", false},
	"StatefulSet":           {"apps/v1", "sts", false},
	"DaemonSet":             {"apps/v1", "ds", false},
	"CronJob":               {"batch/v1", "cj", false},
	"ReplicaSet":            {"apps/v1", "rs", true},
	"ReplicationController": {"v1", "rc", true},
	"Job":                   {"batch/v1", "", true},
	"Pod":                   {"v1", "", true},
}

// workload is what pods are sized together under.
type workload struct {
	namespace, apiVersion string
	usage.Ref
	// controller is the custom resource, if any, that manages a built-in workload.
	controller usage.Ref
	// template is the workload's own or, for a custom resource, that of its newest ReplicaSet or Job. It may be nil.
	template *podmodel.Pod
	// pods are newest first, and include those that have ended.
	pods []*podmodel.Pod
	// revisions are its ReplicaSets or Jobs, newest first.
	revisions []*podmodel.Pod
	targets   []utilizationTarget
}

func (w *workload) String() string { return strings.ToLower(w.Kind) + "/" + w.Name }

// workloads returns all, by namespace, name and kind.
func (inv *inventory) workloads() (all []*workload) {
	for name, namespace := range inv.namespaces {
		all = slices.AppendSeq(all, maps.Values(namespace.workloads(name)))
	}
	slices.SortFunc(all, func(a, b *workload) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}

func (n *namespaceInventory) workloads(namespace string) map[usage.Ref]*workload {
	found := map[usage.Ref]*workload{}
	newestFirst := slices.SortedFunc(maps.Keys(n.objects), func(a, b usage.Ref) int {
		return cmp.Or(n.objects[b].Created.Compare(n.objects[a].Created), cmp.Compare(a.Name, b.Name))
	})
	for _, ref := range newestFirst {
		owner, ok := n.workloadOf(ref)
		if !ok {
			continue
		}
		top := usage.RefOf(owner.Ref)
		w := found[top]
		if w == nil {
			w = &workload{namespace: namespace, apiVersion: owner.APIVersion, Ref: top, template: n.objects[top]}
			if w.template != nil {
				w.controller = usage.RefOf(w.template.Owner.Ref)
			}
			w.targets = slices.Concat(n.targets[w.Ref], n.targets[w.controller])
			found[top] = w
		}
		if ref.Kind == "Pod" {
			w.pods = append(w.pods, n.objects[ref])
		} else if ref != top {
			w.template, w.revisions = cmp.Or(w.template, n.objects[ref]), append(w.revisions, n.objects[ref])
		}
	}
	return found
}

// workloadOf follows an object's owners. It stops at a Deployment or StatefulSet even if an
// operator owns that, since one custom resource often runs several that have nothing in common.
func (n *namespaceInventory) workloadOf(ref usage.Ref) (_ podmodel.Owner, ok bool) {
	controllerOf := func(of podmodel.Owner) (podmodel.Owner, bool) { return n.objects[usage.RefOf(of.Ref)].Owner, true }
	first := podmodel.Owner{APIVersion: builtInKinds[ref.Kind].apiVersion}
	first.Kind, first.Name = ref.Kind, ref.Name
	for at := range podmodel.Chain(first, controllerOf) {
		kind, listed := builtInKinds[at.Kind], n.objects[usage.RefOf(at.Ref)]
		switch {
		case at.Kind == "Node":
			// A static pod's size is in a file on its node.
			return at, false
		case kind.apiVersion != at.APIVersion:
			return at, true
		case listed == nil:
			// The owner is gone, and its pods are about to go.
			return at, false
		case listed.Owner.Kind == v1alpha1.NodeReserveKind:
			return listed.Owner, false
		case !kind.intermediate:
			return at, true
		case listed.Owner.IsNone():
			// A bare pod or Job does not come again.
			return at, at.Kind != "Pod" && at.Kind != "Job"
		}
	}
	return first, false
}

// strays returns the live pods that workloads leaves out.
func (inv *inventory) strays() (all []Stray) {
	reasons := map[string]string{
		"Node":                   "it is a static pod, whose size is in a file on its node",
		"Pod":                    "it has no owner, and does not come again",
		"Job":                    "its Job runs once",
		v1alpha1.NodeReserveKind: "it holds room for a NodeReserve",
	}
	for name, namespace := range inv.namespaces {
		for ref, pod := range namespace.objects {
			if owner, isSized := namespace.workloadOf(ref); ref.Kind == "Pod" && !isSized && isLive(pod) {
				reason := cmp.Or(reasons[owner.Kind], "its owner is gone")
				all = append(all, Stray{name, ref.Name, reason, amountsOf(pod.Spec.Total().Requests)})
			}
		}
	}
	return all
}

// choose keeps the workloads that a name such as web or deploy/web means. A custom resource also means those that it manages.
func choose(all []*workload, wanted string) ([]*workload, error) {
	if wanted == "" {
		return all, nil
	}
	kind, name, hasKind := strings.Cut(wanted, "/")
	if !hasKind {
		kind, name = "", wanted
	}
	means := func(ref usage.Ref) bool { return ref.Name == name && (kind == "" || isKind(kind, ref.Kind)) }
	chosen := slices.DeleteFunc(slices.Clone(all), func(w *workload) bool {
		return name == "" || (!means(w.Ref) && !means(w.controller))
	})
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case len(all) == 0:
		return nil, fmt.Errorf("found no workload %.100q, nor any other; -n picks a namespace", wanted)
	}
	distance := func(w *workload) int { return levenshtein.ComputeDistance(w.Name, name[:min(len(name), 253)]) }
	closest := slices.MinFunc(all, func(a, b *workload) int { return distance(a) - distance(b) })
	return nil, fmt.Errorf("found no workload %.100q; the closest is %s in namespace %s", wanted, closest, closest.namespace)
}

// isKind reports whether a kind is meant by what kubectl would take: deploy, deployments or Deployment.apps.
func isKind(written, kind string) bool {
	written, _, _ = strings.Cut(strings.ToLower(written), ".")
	singular := strings.ToLower(kind)
	names := []string{singular, singular + "s", singular + "es", strings.TrimSuffix(singular, "y") + "ies", builtInKinds[kind].shortName}
	return written != "" && slices.Contains(names, written)
}
