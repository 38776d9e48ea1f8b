package pause

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

func parseMode(text string) (v1alpha1.Mode, error) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModePaused, v1alpha1.ModeDryRun} {
		if strings.EqualFold(strings.ReplaceAll(text, "-", ""), string(mode)) {
			return mode, nil
		}
	}
	return "", fmt.Errorf("--mode must be Paused or DryRun, not %q", text)
}

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// parseSelector takes what kubectl's -l does. metav1.ParseToLabelSelector refuses !=.
func parseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	if len(requirements) == 0 {
		return nil, fmt.Errorf("%q has no label", text)
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, isKnown := operators[r.Operator()]
		if !isKnown {
			return nil, fmt.Errorf("a FleetPolicy cannot select by %s", r.String())
		}
		expression := metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.Values().List()}
		selector.MatchExpressions = append(selector.MatchExpressions, expression)
	}
	return selector, nil
}
