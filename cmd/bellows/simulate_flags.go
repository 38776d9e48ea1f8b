package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// amountFlag is a positive number, written as one or as a quantity such as 500m.
type amountFlag float64

// suffixedAmount has no exponent, since a quantity with a huge one takes hours to parse.
var suffixedAmount = regexp.MustCompile(`^[0-9.]{1,30}[a-zA-Z]{1,2}$`)

func (a *amountFlag) Type() string   { return "quantity" }
func (a *amountFlag) String() string { return strconv.FormatFloat(float64(*a), 'f', -1, 64) }

func (a *amountFlag) Set(text string) error {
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
	*a = amountFlag(value)
	return nil
}

// shareFlag is a fraction written as a percentage. The sign is required, since 0.1 could be 0.1% or 10%.
type shareFlag float64

func (s *shareFlag) Type() string { return "percent" }

func (s *shareFlag) String() string {
	if *s == 0 {
		return "0"
	}
	return strconv.FormatFloat(100*float64(*s), 'g', 6, 64) + "%"
}

func (s *shareFlag) Set(text string) error {
	digits, hasPercentSign := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || (!hasPercentSign && value != 0) {
		return errors.New("it must be a percentage with its sign, such as 0.1%")
	}
	*s = shareFlag(value / 100)
	return nil
}
