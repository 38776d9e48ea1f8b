package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// trackingKeys start the labels and annotations by which a tool knows an object as its own. A tool that
// finds them on an object that it did not make may prune it. Settings, such as a sync wave, are not among them.
var trackingKeys = []string{
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id",
	"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/checksum", "helm.toolkit.fluxcd.io/name", "fluxcd.io/sync-",
	"meta.helm.sh/", "scaledobject.keda.sh/", "autoscaling.keda.sh/", "validations.keda.sh/",
	"applyset.kubernetes.io/part-of", "config.k8s.io/owning-inventory", "objectset.rio.cattle.io/",
	"kapp.k14s.io/app", "kapp.k14s.io/association", "kapp.k14s.io/identity", "kapp.k14s.io/original",
}

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	// Argo CD before version 3 tracks by this label, which people also write themselves.
	instanceLabel = "app.kubernetes.io/instance"
	kedaManager   = "keda-operator"
)

func isTracking(key, value string) bool {
	if key == managedByLabel {
		return slices.Contains([]string{kedaManager, "helm", "tiller", "argocd", "flux"}, strings.ToLower(value))
	}
	return slices.ContainsFunc(trackingKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func ownerName(reference *yaml.Node) string {
	return fmt.Sprintf("%.317q", text(reference, "kind")+"/"+text(reference, "name"))
}

// noteOwner is for an object that keeps its kind, and so is still the one that its owner made.
func (o *object) noteOwner() {
	if owners := items(o.node, "metadata", "ownerReferences"); len(owners) > 0 {
		o.warn(fmt.Sprintf("it is owned by %s, which may undo changes to it", ownerName(owners[0])))
	}
}

func (o *object) madeByKEDA() bool {
	labels := get(o.node, "metadata", "labels")
	isScaledObject := func(owner *yaml.Node) bool { return text(owner, "kind") == "ScaledObject" }
	return text(labels, managedByLabel) == kedaManager || get(labels, "scaledobject.keda.sh/name") != nil ||
		slices.ContainsFunc(items(o.node, "metadata", "ownerReferences"), isScaledObject)
}

// dropOwners is for an object that changes its kind. It is a new object, which the old one's owners must not delete.
func (o *object) dropOwners() {
	metadata := get(o.node, "metadata")
	owners := items(metadata, "ownerReferences")
	take(metadata, "ownerReferences")
	if len(owners) > 0 {
		o.edited(fmt.Sprintf("left out ownerReferences, so that it outlives %s, which may go on managing the original", ownerName(owners[0])))
	}
	if take(metadata, "finalizers") != nil {
		o.edited("left out finalizers, which nothing would remove from an object of another kind")
	}

	dropped := slices.Concat(dropEntries(metadata, "labels", isTracking), dropEntries(metadata, "annotations", isTracking))
	if o.fromCluster || len(owners) > 0 || slices.ContainsFunc(dropped, func(key string) bool { return key != managedByLabel }) {
		dropped = append(dropped, dropEntries(metadata, "labels", func(key, _ string) bool { return key == instanceLabel })...)
	}
	if len(dropped) > 0 {
		o.edited("left out what marks it as another tool's, which might delete it: " + strings.Join(dropped, ", "))
	}
}

// dropEntries removes entries from the labels or the annotations, and returns their keys.
func dropEntries(metadata *yaml.Node, section string, unwanted func(key, value string) bool) (dropped []string) {
	mapping := get(metadata, section)
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if unwanted(pair[0].Value, pair[1].Value) {
			dropped = append(dropped, pair[0].Value)
		} else {
			kept = append(kept, pair...)
		}
	}
	mapping.Content = kept
	if len(kept) == 0 && len(dropped) > 0 {
		take(metadata, section)
	}
	return dropped
}

// takeOverFromKEDA makes up for what KEDA did for the workload outside its HPA, or says what the user must.
func (o *object) takeOverFromKEDA() {
	setText(child(get(o.node, "spec"), "zero", yaml.MappingNode), "wake", string(v1alpha1.WakeAlways))
	o.differs("set spec.zero.wake to Always, so that a workload that KEDA left at zero wakes")
	o.sources(func(path, _ string, source *yaml.Node) {
		if get(source, "metric", "selector", "matchLabels", "scaledobject.keda.sh/name") != nil {
			o.differs(fmt.Sprintf("%s: KEDA serves %.253q only while the ScaledObject exists; "+
				"convert the ScaledObject instead, or name a metric of your rules", path, text(source, "metric", "name")))
		}
	})
	if text(o.node, "spec", "minReplicas") == "1" {
		o.differs("KEDA writes minReplicas: 1 also for a ScaledObject that scales to zero; set it to 0 to keep that")
	}
}
