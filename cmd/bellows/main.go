// Bellows serves the Kubernetes metrics APIs from Prometheus, and scales workloads on them.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	_ "time/tzdata" // Schedules must work in an image with no zone files.

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// version is set by the linker for releases.
var version string

// errNegative ends a command that has printed an answer that is "no": mistakes found, or no value.
var errNegative = errors.New("negative answer")

// Exit codes.
const (
	exitNegative = 1
	exitFailure  = 2
)

func main() {
	root := newServeCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(
		newCheckCommand(), newExplainCommand(), newRuleCommand(), newConvertCommand(),
		newSimulateCommand(), newTuneCommand(), newRecommendCommand(), newVersionCommand(),
	)
	err := root.Execute()
	klog.Flush()
	switch {
	case errors.Is(err, errNegative):
		os.Exit(exitNegative)
	case err != nil:
		fmt.Fprintln(os.Stderr, "bellows:", err)
		os.Exit(exitFailure)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "bellows %s %s %s/%s\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
