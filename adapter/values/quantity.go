package values

import (
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-k8s/bellows/internal/metric"
)

// largest is about the most that the stock HPA, which counts thousandths in 64 bits, can hold.
const largest = 9e15

// Bounded makes a sample safe to add to the others of an answer with so many items. NaN is 0: an
// idle latency quantile is 0/0.
func Bounded(number float64, items int) float64 {
	if math.IsNaN(number) {
		return 0
	}
	size := math.Abs(number)
	if size >= largest {
		size = metric.OffScale
	}
	return math.Copysign(min(size, largest/float64(max(items, 1))), number)
}

// Quantity rounds to the nearest thousandth or, below a thousandth, billionth.
func Quantity(number float64, items int) resource.Quantity {
	number = Bounded(number, items)
	if math.Abs(number) < 1e-3 {
		return *resource.NewScaledQuantity(int64(math.Round(number*1e9)), resource.Nano)
	}
	whole, fraction := math.Modf(number)
	return *resource.NewMilliQuantity(int64(whole)*1000+int64(math.Round(fraction*1000)), resource.DecimalSI)
}
