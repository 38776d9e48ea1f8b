package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/cmd/bellows/internal/decision"
)

type decisionReport struct{ *decision.Report }

func (r decisionReport) print(out io.Writer) { r.Print(out) }

// explainDecision gives a negative answer for an Autoscaler that is stuck, or that no loop runs.
func explainDecision(cmd *cobra.Command, output *outputFormat, kube *rest.Config, namespace, name string) error {
	report, err := decision.Read(cmd.Context(), kube, namespace, name)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w in namespace %s; kubectl get autoscalers,hpa -A lists what there is, and an HPA is hpa/%s", err, namespace, name)
	} else if err != nil {
		return err
	}
	return negativeUnless(report.IsHealthy(), output.write(cmd.OutOrStdout(), decisionReport{report}))
}

type sizesReport struct{ *decision.Sizes }

func (r sizesReport) print(out io.Writer) { r.Print(out) }

// explainSizes is explainDecision for a Resizer.
func explainSizes(cmd *cobra.Command, output *outputFormat, kube *rest.Config, namespace, name string) error {
	report, err := decision.ReadSizes(cmd.Context(), kube, namespace, name)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w in namespace %s; kubectl get resizers -A lists what there is, and bellows recommend needs none", err, namespace)
	} else if err != nil {
		return err
	}
	return negativeUnless(report.IsHealthy(), output.write(cmd.OutOrStdout(), sizesReport{report}))
}

func negativeUnless(isHealthy bool, err error) error {
	if err == nil && !isHealthy {
		return errNegative
	}
	return err
}
