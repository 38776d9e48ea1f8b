package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	simreport "github.com/bellows-k8s/bellows/cmd/bellows/internal/report"
)

func newSimulateCommand() *cobra.Command {
	var (
		flags replayFlags
		page  string
	)
	cmd := &cobra.Command{
		Use:   "simulate (FILE | hpa/NAME | autoscaler/NAME) [--trace CSV]",
		Short: "Replay load through an Autoscaler or HPA, with no cluster",
		Long: `Simulate replays total demand through the decision code that the loop runs, against a model of
the workload. It shows the result beside the same spec at the stock controller's 15s period, and
beside the least that could have served the load. An objective is also shown beside the fixed target.`,
		Example: `  bellows simulate -f web.yaml --trace load.csv
  bellows simulate -f web.yaml --trace load.csv --capacity 20 --startup 45s --report web.html
  bellows simulate -f web.yaml --prometheus-url http://localhost:9090 --since 7d --config rules.yaml
  bellows simulate hpa/web -n shop --since 7d`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.takeArguments(args); err != nil {
				return err
			}
			if isSameFile(page, flags.file) || isSameFile(page, flags.trace) {
				return fmt.Errorf("--report would overwrite the input %s", page)
			}
			in, err := flags.load(cmd)
			if err != nil {
				return err
			}
			result, err := in.scenario.Run(cmd.Context(), in.trace)
			if err != nil {
				return err
			}
			if err := writePage(page, simreport.HTML, result); err != nil {
				return err
			}
			if flags.output.name != textFormat {
				return writeData(cmd.OutOrStdout(), flags.output.name, result)
			}
			return simreport.Text(cmd.OutOrStdout(), result)
		},
	}
	cmd.Flags().StringVar(&page, "report", "", "also write a web page with charts to this file")
	cmd.Flags().Var((*model.Duration)(&flags.model.ScoreFrom), "score-from", "leave this much of the load's start out of the figures, such as 7d")
	flags.register(cmd)
	return cmd
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// writePage writes the file of --report, unless path is empty.
func writePage[T any](path string, render func(io.Writer, T) error, result T) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page, result); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
