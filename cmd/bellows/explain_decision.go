package main

import (
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/cmd/bellows/internal/decision"
)

type decisionReport struct{ *decision.Report }

func (r decisionReport) print(out io.Writer) { r.Print(out) }

// explainDecision gives a negative answer for an Autoscaler that is stuck, or that no loop runs.
func explainDecision(cmd *cobra.Command, output *outputFormat, kube *rest.Config, namespace, name string) error {
	report, err := decision.Read(cmd.Context(), kube, namespace, name)
	if err != nil {
		return err
	}
	if err := output.write(cmd.OutOrStdout(), decisionReport{report}); err != nil {
		return err
	}
	if !report.IsHealthy() {
		return errNegative
	}
	return nil
}
