// Package route lets the adapter tell the autoscaler loop, for one metric, who should answer.
package route

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// To is who answers for a metric.
type To int

const (
	// Local means that a rule of this process gives the name. Its failure is final.
	Local To = iota
	// Elsewhere means that the name, or its whole API group, is another provider's.
	Elsewhere
	// Unlisted means that no rule is known to give the name. The other provider is asked first, so that it
	// does not depend on Prometheus. If it fails the rules are asked, and they look for new series.
	Unlisted
)

// Either asks for an Unlisted metric. The error is the other provider's with the rules' reason added, unless
// isLocal reports that the rules have meanwhile found the name.
func Either[T any](other, local func() (T, error), isLocal func() bool) (T, error) {
	value, otherErr := other()
	if otherErr == nil {
		return value, nil
	}
	value, err := local()
	if err == nil || isLocal() {
		return value, err
	}
	return value, combine(otherErr, err)
}

// combine keeps the other provider's status code.
func combine(other, local error) error {
	// Where Bellows holds the APIService, the other answer came from these same rules.
	if strings.Contains(other.Error(), local.Error()) {
		return other
	}
	status := apierrors.NewInternalError(other).Status()
	if withStatus, ok := errors.AsType[*apierrors.StatusError](other); ok {
		status = withStatus.Status()
	}
	status.Message = fmt.Sprintf("%v; and from Bellows's rules: %v", other, local)
	return &apierrors.StatusError{ErrStatus: status}
}

// PodValue is one pod's value of a metric, as a Local provider hands it to the loop.
type PodValue struct {
	Pod         string
	Thousandths int64
}
