package manifest

import (
	"slices"

	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/scaledobject"
	"github.com/bellows-k8s/bellows/internal/diag"
)

// addScaledObject checks one by what it would be as an Autoscaler. Triggers that have no equal are taken on trust.
func (c *checker) addScaledObject(p placed) {
	c.objects++
	if p.kind != scaledobject.Kind || p.version != scaledObjectVersion || c.isPatch(p, "scaleTargetRef") || c.isPatch(p, "triggers") {
		return
	}
	take(get(p.node, "spec", "advanced"), "scalingModifiers")
	from, err := p.decodeScaledObject()
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	spec, _, err := scaledobject.Convert(from.WithStandIns())
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	scaler := &audit.Scaler{Kind: scaledobject.Kind, Name: p.name, Spec: spec}
	w := c.workloads.At(audit.KeyOf(p.namespace, spec.ScaleTargetRef))
	w.Scalers = append(w.Scalers, scaler)
	c.pending = append(c.pending, func() {
		queries := c.checkQueries(p, spec)
		for i := range queries {
			// KEDA confines no query, so this one may well work where it is.
			queries[i].Severity, queries[i].Cause = diag.Warning, "as an Autoscaler, "+queries[i].Cause
		}
		c.report(p, slices.Concat(c.checkTarget(p, spec.ScaleTargetRef), w.CheckScaler(scaler), queries)...)
	})
}

// addVPA checks one by what it would be as a Resizer.
func (c *checker) addVPA(p placed) {
	c.objects++
	if c.isPatch(p, "targetRef") {
		return
	}
	node, err := p.vettedSpec()
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	spec, err := toJSON(node)
	if err != nil {
		c.report(p, audit.Invalid(err))
		return
	}
	vpa, target := audit.VPA(p.name, spec)
	w := c.workloads.At(audit.KeyOf(p.namespace, target))
	w.Sizers = append(w.Sizers, vpa)
	if err := p.convertVPA(Autoscaler); err != nil {
		c.report(p, audit.Invalid(err))
	}
	c.pending = append(c.pending, func() { c.report(p, c.checkTarget(p, target)...) })
}
