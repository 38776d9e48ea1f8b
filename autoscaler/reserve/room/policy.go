package room

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
)

// Policy is a reserve's spec, checked and with its defaults.
type Policy struct {
	*v1alpha1.NodeReserveSpec
	Unit       podsize.Amounts
	MaxWaiting float64
	// Pool is a digest of the selector and the unit, which is what a history in units is of.
	Pool string
}

// Compile finds the faults in a spec that the CRD's schema cannot.
func Compile(spec *v1alpha1.NodeReserveSpec) (*Policy, error) {
	p := &Policy{NodeReserveSpec: spec, Unit: podsize.AmountsOf(spec.Unit), MaxWaiting: v1alpha1.ParseShare(cmp.Or(spec.MaxWaiting, "5%"))}
	switch {
	case spec.Unit.CPU != nil && p.Unit[podsize.CPU] < 1:
		return nil, errors.New("spec.unit.cpu: must be at least 1m")
	case spec.Unit.Memory != nil && p.Unit[podsize.Memory] < podsize.Mebibyte:
		return nil, errors.New("spec.unit.memory: must be at least 1Mi; a plain number is bytes, and m is a thousandth")
	}
	// A map of strings always marshals, with its keys in order.
	selector, _ := json.Marshal(spec.NodeSelector)
	p.Pool = fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Appendf(selector, "%v", p.Unit)))
	return p, metav1validation.ValidateLabels(spec.NodeSelector, field.NewPath("spec", "nodeSelector")).ToAggregate()
}

// Covering returns how many units some requests take up.
func (p *Policy) Covering(requests podsize.Amounts) (units float64) {
	for r, unit := range p.Unit {
		if unit > 0 {
			units = max(units, float64(requests[r])/float64(unit))
		}
	}
	return units
}

// Fitting returns how many whole units fit into some room.
func (p *Policy) Fitting(free podsize.Amounts) int32 {
	units := int64(1 << 20)
	for r, unit := range p.Unit {
		if unit > 0 {
			units = min(units, max(0, free[r])/unit)
		}
	}
	return int32(units)
}
