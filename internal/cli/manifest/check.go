package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// QueryChecker returns what is wrong with an Autoscaler's own query, under its metric's selector.
type QueryChecker func(namespace string, query metric.Query, selector labels.Selector) []diag.Finding

// Check finds what is badly set in the HPAs, Autoscalers, Resizers, ScaledObjects and VPAs of some files, taken together, and says how
// many of those there are. Objects that name no namespace are in the given one.
func Check(files []File, namespace string, checkQuery QueryChecker) (_ []diag.Finding, objects int) {
	c := &checker{namespace: namespace, checkQuery: checkQuery, workloads: audit.Workloads{}, defined: map[audit.Key]bool{}}
	for _, file := range files {
		c.read(file)
	}
	for _, check := range c.pending {
		check()
	}
	return c.findings, c.objects
}

type checker struct {
	namespace  string
	checkQuery QueryChecker

	workloads audit.Workloads
	// defined has every object of the files and, with no name, each kind that a namespace has.
	defined map[audit.Key]bool
	// pending are the checks that need all files to have been read.
	pending  []func()
	findings []diag.Finding
	objects  int
}

// placed is an object, and where it is written.
type placed struct {
	*object
	path, namespace, name string
}

func (c *checker) read(file File) {
	documents, err := split(file.Data)
	if err != nil {
		invalid := audit.Invalid(err)
		invalid.File = file.Path
		c.findings = append(c.findings, invalid)
		return
	}
	for _, doc := range documents {
		for _, o := range doc.objects(func(o *object) bool { return o.kind != "" }) {
			p := placed{o, file.Path, text(o.node, "metadata", "namespace"), text(o.node, "metadata", "name")}
			if p.namespace == "" {
				p.namespace = c.namespace
			}
			switch {
			case o.isAutoscaler():
				c.addScaler(p)
			case o.kind == v1alpha1.ResizerKind:
				c.addResizer(p)
			case o.kind == v1alpha1.FleetPolicyKind:
				c.addClusterObject(p, checkFleetPolicy)
			case o.kind == v1alpha1.NodeReserveKind:
				c.addClusterObject(p, checkNodeReserve)
			case o.isKEDAs():
				c.addScaledObject(p)
			case o.kind == vpaKind:
				c.addVPA(p)
			default:
				c.addWorkload(p)
			}
		}
	}
}

func (c *checker) report(p placed, findings ...diag.Finding) {
	for _, f := range findings {
		f.Cause = strings.TrimPrefix(f.Cause, p.String()+": ")
		f.File, f.Line, f.Object = p.path, p.node.Line, string(p.kind)+" "+p.name
		c.findings = append(c.findings, f)
	}
}

func (c *checker) addScaler(p placed) {
	c.objects++
	// What the cluster filled in is worth a warning in a conversion, but is no mistake.
	p.dropServerFields()
	p.warnings = nil
	if c.isPatch(p, "scaleTargetRef") {
		return
	}
	a, err := p.modernize()
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	scaler := &audit.Scaler{Kind: string(p.kind), Name: p.name, Spec: &a.Spec}
	w := c.workloads.At(audit.KeyOf(p.namespace, a.Spec.ScaleTargetRef))
	w.Scalers = append(w.Scalers, scaler)
	c.pending = append(c.pending, func() {
		findings := w.CheckScaler(scaler)
		if p.kind == Autoscaler && !slices.ContainsFunc(findings, isInvalid) {
			if err := autoscalerSchema.check(p.object); err != nil {
				findings = append(findings, audit.Invalid(err))
			}
		}
		c.report(p, slices.Concat(c.checkTarget(p, a.Spec.ScaleTargetRef), findings, c.checkQueries(p, &a.Spec))...)
		if !slices.ContainsFunc(findings, isInvalid) {
			for _, warning := range p.warnings {
				c.report(p, diag.Finding{Severity: diag.Warning, Code: diag.ReinterpretedField, Cause: warning.Text})
			}
		}
	})
}

func isInvalid(f diag.Finding) bool { return f.Code == diag.InvalidSpec }

// isPatch reports an object that has a spec but no target, as a Kustomize patch does.
func (c *checker) isPatch(p placed, targetKey string) bool {
	if get(p.node, "spec") == nil || get(p.node, "spec", targetKey) != nil {
		return false
	}
	c.report(p, diag.Finding{
		Severity: diag.Warning, Code: diag.Incomplete, Cause: "it has no spec." + targetKey + ", and is not checked",
		Fix: "if it is a patch, check the rendered whole, as in kustomize build | bellows check -",
	})
	return true
}

func (c *checker) checkQueries(p placed, spec *v1alpha1.AutoscalerSpec) (findings []diag.Finding) {
	policy, err := decide.Compile(spec, decide.StockPeriod)
	if err != nil {
		return nil
	}
	check := func(subject string, query *metric.Query, selector labels.Selector) {
		for _, finding := range c.checkQuery(p.namespace, *query, selector) {
			finding.Cause = subject + ": " + finding.Cause
			findings = append(findings, finding)
		}
	}
	if policy.Busy != nil {
		check("spec.busy", policy.Busy, labels.Everything())
	}
	for _, m := range policy.Metrics {
		if m.Query == nil {
			continue
		}
		subject := "the query " + m.Name
		if m.IsLatency() {
			subject = "spec.objective.latency"
		} else if m.IsOfObjective {
			subject = "spec.objective.queue." + m.Name
		}
		check(subject, m.Query, m.Selector)
	}
	return findings
}

// checkTarget speaks only where the files define other workloads of the kind, since a target may well be kept elsewhere.
func (c *checker) checkTarget(p placed, target autoscalingv2.CrossVersionObjectReference) []diag.Finding {
	if target.Kind == "" || target.Name == "" {
		return []diag.Finding{audit.Invalid(errors.New("its target needs a kind and a name"))}
	}
	if c.defined[audit.KeyOf(p.namespace, target)] || !c.defined[audit.Key{Namespace: p.namespace, Kind: target.Kind}] {
		return nil
	}
	return []diag.Finding{{
		Severity: diag.Warning, Code: diag.MissingTarget,
		Cause: fmt.Sprintf("these files have no %s named %s", target.Kind, target.Name), Fix: "correct the target's name",
	}}
}

func (c *checker) addResizer(p placed) {
	c.objects++
	if c.isPatch(p, "targetRef") {
		return
	}
	spec, policy, err := p.compileResizer()
	if err == nil && p.version != v1alpha1.GroupVersion.String() {
		err = fmt.Errorf("apiVersion %q is not %s", p.version, v1alpha1.GroupVersion)
	}
	if err == nil {
		err = resizerSchema.check(p.object)
	}
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	w := c.workloads.At(audit.KeyOf(p.namespace, spec.TargetRef))
	w.Sizers = append(w.Sizers, audit.Resizer(p.name, policy))
	c.pending = append(c.pending, func() { c.report(p, append(c.checkTarget(p, spec.TargetRef), w.CheckResizer(p.name, policy)...)...) })
}

func (c *checker) addWorkload(p placed) {
	key := audit.Key{Namespace: p.namespace, Kind: string(p.kind), Name: p.name}
	c.defined[key], c.defined[audit.Key{Namespace: p.namespace, Kind: key.Kind}] = true, true
	template := get(p.node, "spec", "template", "spec")
	if get(template, "containers") == nil {
		return
	}
	// A template that cannot be read is not this check's to refuse.
	if pod, err := (&workload{template: template, file: p.doc.file}).decodePod(); err == nil {
		w := c.workloads.At(key)
		w.Pods = append(w.Pods, pod)
	}
}

// vettedSpec returns a spec that is safe to decode.
func (o *object) vettedSpec() (*yaml.Node, error) {
	spec := get(o.node, "spec")
	if spec == nil {
		return nil, errNoSpec
	}
	return spec, cmp.Or(checkSize(spec), vetAll(spec))
}

// compileResizer reads the object's spec as a Resizer's.
func (o *object) compileResizer() (*v1alpha1.ResizerSpec, *podsize.Policy, error) {
	node, err := o.vettedSpec()
	if err != nil {
		return nil, nil, err
	}
	spec := new(v1alpha1.ResizerSpec)
	if err := decodeStrictly(node, spec); err != nil {
		return nil, nil, err
	}
	policy, err := podsize.Compile(spec)
	return spec, policy, err
}
