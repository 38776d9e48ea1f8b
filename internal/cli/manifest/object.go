package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

const hpaVersion = "autoscaling/v2"

var versions = map[Kind][]string{
	HPA:        {"autoscaling/v1", "autoscaling/v2beta1", "autoscaling/v2beta2", hpaVersion},
	Autoscaler: {v1alpha1.GroupVersion.String()},
}

// object is an HPA, an Autoscaler, a VerticalPodAutoscaler or one of KEDA's objects within a document.
type object struct {
	doc        *document
	node, list *yaml.Node
	kind       Kind
	version    string
	// fromCluster is true if it had fields that the API server fills in.
	fromCluster bool
	warnings    []Warning
}

// newObject returns an object of whatever kind the node has.
func newObject(doc *document, node, list *yaml.Node) *object {
	o := &object{doc: doc, node: node, list: list, kind: Kind(text(node, "kind")), version: text(node, "apiVersion")}
	// The API server leaves the type off the items of a typed list.
	if o.kind == "" && node.Kind == yaml.MappingNode {
		o.kind, o.version = Kind(strings.TrimSuffix(text(list, "kind"), "List")), text(list, "apiVersion")
	}
	return o
}

// isAutoscaler is also true for a misspelled kind in the groups of HPAs and Autoscalers, so that it gets an error.
func (o *object) isAutoscaler() bool {
	// Other projects have a kind named Autoscaler too.
	group, _, _ := strings.Cut(o.version, "/")
	isOurs := group == v1alpha1.GroupVersion.Group || (group == "autoscaling" && o.kind != "Scale")
	isOtherKind := o.kind == v1alpha1.ResizerKind || o.kind == v1alpha1.MetricRuleKind || clusterSchemas[o.kind] != nil ||
		strings.HasSuffix(string(o.kind), "List")
	return o.kind == HPA || (isOurs && !isOtherKind)
}

func (o *object) String() string {
	return fmt.Sprintf("line %d: %.63s %.253q", o.node.Line, o.kind, text(o.node, "metadata", "name"))
}

func (o *object) say(weight Weight, message string) {
	o.warnings = append(o.warnings, Warning{weight, o.String() + ": " + message})
}

// warn reports something that leaves the document as it is, and edited something that changed it.
func (o *object) warn(message string) { o.say(Remark, message) }

func (o *object) edited(message string) {
	o.doc.changed = true
	o.warn(message)
}

// differs is edited for a change after which a count or a size can come out otherwise.
func (o *object) differs(message string) {
	o.doc.changed = true
	o.say(ChangesScaling, message)
}

func (o *object) stays(why string) { o.say(NotConverted, "NOT CONVERTED, and printed as it is: "+why) }

var errNoSpec = errors.New("it has no spec")

// modernize brings the object into the shape of autoscaling/v2, and returns what it means.
func (o *object) modernize() (*v1alpha1.Autoscaler, error) {
	if versions[o.kind] == nil {
		return nil, fmt.Errorf("kind must be %s or %s", HPA, Autoscaler)
	}
	if !slices.Contains(versions[o.kind], o.version) {
		return nil, fmt.Errorf("apiVersion %q is not one of %s", o.version, strings.Join(versions[o.kind], ", "))
	}
	if spec := get(o.node, "spec"); spec == nil || spec.Kind != yaml.MappingNode {
		return nil, errNoSpec
	}
	if err := checkSize(o.node); err != nil {
		return nil, err
	}
	o.dropServerFields()
	o.respell()
	if err := o.upgrade(); err != nil {
		return nil, err
	}
	if err := o.doc.file.admit(o.node); err != nil {
		return nil, err
	}
	if err := o.checkQuantities(); err != nil {
		return nil, err
	}
	a, err := o.decode()
	if err != nil {
		return nil, err
	}
	if isPatch(a) {
		o.warn("it cannot be applied without spec.scaleTargetRef and spec.maxReplicas")
	} else if a.Spec.MinReplicas != nil && *a.Spec.MinReplicas > a.Spec.MaxReplicas {
		o.warn("it cannot be applied while spec.minReplicas is above spec.maxReplicas")
	}
	return a, nil
}

// dropServerFields removes what kubectl get adds, which describes the old object and would stop a create.
func (o *object) dropServerFields() {
	var dropped []string
	drop := func(node *yaml.Node, keys ...string) {
		for _, key := range keys {
			if take(node, key) != nil {
				dropped = append(dropped, key)
			}
		}
	}
	metadata := get(o.node, "metadata")
	drop(o.node, "status")
	drop(metadata, "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields")
	drop(metadata, "deletionTimestamp", "deletionGracePeriodSeconds")
	drop(get(metadata, "annotations"), "kubectl.kubernetes.io/last-applied-configuration", alpha+"conditions", alpha+"current-metrics")
	if len(dropped) > 0 {
		o.fromCluster = true
		o.edited("left out what the cluster had filled in: " + strings.Join(dropped, ", "))
	}
}

// quantities calls f with each quantity of the spec and its path.
func (o *object) quantities(f func(path string, value *yaml.Node)) {
	o.sources(func(path string, _ string, source *yaml.Node) {
		for _, key := range []string{"value", "averageValue"} {
			if value := get(source, "target", key); value != nil {
				f(path+".target."+key, value)
			}
		}
	})
	for _, direction := range directions {
		if value := get(o.node, "spec", "behavior", direction, "tolerance"); value != nil {
			f("spec.behavior."+direction+".tolerance", value)
		}
	}
	for i, activation := range items(o.node, "spec", "zero", "activation") {
		if value := get(activation, "above"); value != nil {
			f(fmt.Sprintf("spec.zero.activation[%d].above", i), value)
		}
	}
	if value := get(o.node, "spec", "objective", "capacity"); value != nil {
		f("spec.objective.capacity", value)
	}
}

// checkQuantities is there because the decoder's error would not name the field.
func (o *object) checkQuantities() (err error) {
	o.quantities(func(path string, value *yaml.Node) {
		if err != nil {
			return
		}
		if huge := vet(value.Value); huge != nil {
			err = fmt.Errorf("%s: %w", path, huge)
		} else if _, bad := resource.ParseQuantity(strings.TrimSpace(value.Value)); bad != nil {
			err = fmt.Errorf("%s: %.40q is not a quantity such as 5, 500m or 2Gi", path, value.Value)
		}
	})
	return err
}

// sources calls f with each metric's block, such as the one under "pods", and its path and key.
func (o *object) sources(f func(path, key string, source *yaml.Node)) {
	for i, metric := range items(o.node, "spec", "metrics") {
		for _, key := range []string{"object", "pods", "external", "resource", "containerResource"} {
			if source := get(metric, key); source != nil && source.Kind == yaml.MappingNode {
				f(fmt.Sprintf("spec.metrics[%d].%s", i, key), key, source)
			}
		}
	}
}
