package kube

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

const maxValueLength = 1024

var operators = map[metav1.LabelSelectorOperator]selection.Operator{
	metav1.LabelSelectorOpIn: selection.In, metav1.LabelSelectorOpNotIn: selection.NotIn,
	metav1.LabelSelectorOpExists: selection.Exists, metav1.LabelSelectorOpDoesNotExist: selection.DoesNotExist,
}

// TextSelector is metav1.LabelSelectorAsSelector for values of any text, such as /cart/add. Prometheus
// allows that in a label, and Kubernetes does not. nil selects everything.
func TextSelector(written *metav1.LabelSelector) (labels.Selector, error) {
	if written == nil {
		return labels.Everything(), nil
	}
	var terms labels.Requirements
	add := func(key string, operator selection.Operator, values []string) error {
		for _, value := range values {
			if len(value) > maxValueLength || !utf8.ValidString(value) {
				return fmt.Errorf("a value of %s must be text of at most %d bytes", key, maxValueLength)
			}
		}
		// With blanks for values, all else is checked. With the real ones, the term is returned beside the error.
		if _, err := labels.NewRequirement(key, operator, make([]string, len(values))); err != nil {
			return err
		}
		term, _ := labels.NewRequirement(key, operator, values)
		terms = append(terms, *term)
		return nil
	}
	for key, value := range written.MatchLabels {
		if err := add(key, selection.Equals, []string{value}); err != nil {
			return nil, err
		}
	}
	for _, expression := range written.MatchExpressions {
		operator, known := operators[expression.Operator]
		if !known {
			return nil, fmt.Errorf("%q is not a valid label selector operator", expression.Operator)
		}
		if err := add(expression.Key, operator, expression.Values); err != nil {
			return nil, err
		}
	}
	return labels.NewSelector().Add(terms...), nil
}

// SelectorKey is equal only for equal selectors. String is not: it gives a=x,b=y also where a is "x,b=y".
func SelectorKey(selector labels.Selector) string {
	if selector == nil {
		return ""
	}
	terms, _ := selector.Requirements()
	var key []byte
	for i := range terms {
		key = append(strconv.AppendQuote(key, terms[i].Key()), terms[i].Operator()...)
		for _, value := range slices.Sorted(slices.Values(terms[i].ValuesUnsorted())) {
			key = strconv.AppendQuote(append(key, ' '), value)
		}
		key = append(key, ',')
	}
	return string(key)
}

// CheckPortable refuses a selector that cannot be written in a request to another provider.
func CheckPortable(selector labels.Selector) error {
	terms, _ := selector.Requirements()
	for _, term := range terms {
		for _, value := range term.ValuesUnsorted() {
			if len(content.IsLabelValue(value)) > 0 {
				return fmt.Errorf("the selector value %q works only for a metric that this Bellows serves, since Kubernetes forbids it", value)
			}
		}
	}
	return nil
}
