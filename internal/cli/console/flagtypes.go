package console

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-k8s/bellows/autoscaler/event"
)

// Amount is a positive number, written as one or as a quantity such as 500m.
type Amount float64

// suffixedAmount has no exponent, since a quantity with a huge one takes hours to parse.
var suffixedAmount = regexp.MustCompile(`^[0-9.]{1,30}[a-zA-Z]{1,2}$`)

func (a *Amount) Type() string   { return "quantity" }
func (a *Amount) String() string { return strconv.FormatFloat(float64(*a), 'f', -1, 64) }

func (a *Amount) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if suffixedAmount.MatchString(text) {
		var q resource.Quantity
		if q, err = resource.ParseQuantity(text); err == nil {
			value, err = strconv.ParseFloat(q.AsDec().String(), 64)
		}
	}
	if err != nil || !(value > 0) {
		return errors.New("it must be an amount above 0, such as 20, 500m or 2Gi")
	}
	*a = Amount(value)
	return nil
}

// Share is a fraction written as a percentage. The sign is required, since 0.1 could be 0.1% or 10%.
type Share float64

func (s *Share) Type() string { return "percent" }

func (s *Share) String() string {
	if *s == 0 {
		return "0"
	}
	return strconv.FormatFloat(100*float64(*s), 'g', 6, 64) + "%"
}

func (s *Share) Set(text string) error {
	digits, hasPercentSign := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || (!hasPercentSign && value != 0) {
		return errors.New("it must be a percentage with its sign, such as 0.1%")
	}
	*s = Share(value / 100)
	return nil
}

// Factor is how many times the usual load an event has.
type Factor float64

// Set takes 3 or 3x.
func (f *Factor) Set(text string) error {
	factor, err := strconv.ParseFloat(strings.TrimRight(text, "xX"), 64)
	if err != nil || !(factor >= 1 && factor <= event.HighestFactor) {
		return errors.New("must be a number from 1 to 100")
	}
	*f = Factor(factor)
	return nil
}

func (f *Factor) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }

// Type names it in the usage.
func (*Factor) Type() string { return "number" }
