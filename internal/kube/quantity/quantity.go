// Package quantity makes Kubernetes quantities safe to compute with.
package quantity

import (
	"bytes"
	"fmt"
	"math"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// spaces are those that the quantity parser trims, which are more than ASCII's.
	spaces = `[\s\v\x{85}\p{Z}]*`
	// hugeNumber must reach the end of its value. A UUID may begin like one, and the parser refuses that at once.
	hugeNumber = `([-+]?[0-9.]*[eE][-+]?0*[1-9][0-9]{2,})` + spaces + `[",}]`
	// quantityField starts each field of an Autoscaler that holds a quantity.
	quantityField = `"(value|averageValue|tolerance|above|capacity)"\s*:\s*"?` + spaces
)

var (
	hugeExponent  = regexp.MustCompile(quantityField + hugeNumber)
	tooManyDigits = regexp.MustCompile(quantityField + `[-+]?[0-9.]{101}`)
	outOfRange    = regexp.MustCompile(`"\s*:\s*"?` + spaces + `(?:` + hugeNumber + `|([-+]?[0-9.]{101}))`)
	// nameField is text that may look like such a number, as a hash or a digest can.
	nameField = regexp.MustCompile(`"(name|container|pod|uid|owner|revision|kind|apiVersion|image|node|reason|message)"\s*:\s*"(?:[^"\\]|\\.)*"`)
	// slowToParse is refused even as a name, since a list of resources may have one that is called "name".
	slowToParse = regexp.MustCompile(`:\s*"` + spaces + `([-+]?[0-9.]*[eE][-+]?0*[1-9][0-9]{5,}` + spaces + `"|[-+]?[0-9.]{300})`)
)

// Vet refuses JSON that holds a quantity such as 1e-999999999, or one of a million digits. The
// CRD's pattern admits them, and parsing takes up to hours, so this must run before the JSON is decoded.
func Vet(json []byte) error {
	if m := hugeExponent.FindSubmatch(json); m != nil {
		return fmt.Errorf("%s: the exponent of %.40s is out of range", m[1], m[2])
	}
	if m := tooManyDigits.FindSubmatch(json); m != nil {
		return fmt.Errorf("%s: a number of over 100 digits is out of range", m[1])
	}
	return nil
}

// VetAll is Vet for JSON in which any field but a name may hold a quantity, such as a container's resources.
func VetAll(json []byte) error {
	m := slowToParse.FindSubmatch(json)
	if m == nil {
		m = outOfRange.FindSubmatch(nameField.ReplaceAll(json, nil))
	}
	if m != nil {
		return fmt.Errorf("the number %.40s is out of range", bytes.Join(m[1:], nil))
	}
	return nil
}

// Milli returns q in thousandths, rounded away from zero. It saturates where MilliValue would wrap around.
func Milli(q resource.Quantity) int64 {
	const limit = math.MaxInt64 / 1000
	switch approx := q.AsApproximateFloat64(); {
	case approx >= limit-1:
		return math.MaxInt64
	case approx <= -limit+1:
		return -math.MaxInt64
	}
	return q.MilliValue()
}

// Add returns a+b, saturating.
func Add(a, b int64) int64 {
	switch sum := a + b; {
	case a > 0 && b > 0 && sum < 0:
		return math.MaxInt64
	case a < 0 && b < 0 && sum >= 0:
		return -math.MaxInt64
	default:
		return sum
	}
}
