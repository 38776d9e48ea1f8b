package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bellows-k8s/bellows/autoscaler/manifest"
)

func newConvertCommand() *cobra.Command {
	var (
		files      []string
		to, output string
	)
	cmd := &cobra.Command{
		Use:   "convert [FILE...]",
		Short: "Turn HPAs and ScaledObjects into Autoscalers and VPAs into Resizers, or Autoscalers into HPAs",
		Long: `Convert reads HorizontalPodAutoscalers of any version, and KEDA's ScaledObjects, and prints them
as Autoscalers. It prints VerticalPodAutoscalers as Resizers. With --to hpa it prints HPAs and
Autoscalers as autoscaling/v2. Other documents pass through unchanged, and warnings go to standard
error. With no file it reads standard input.`,
		Example: `  bellows convert web.yaml
  kubectl get hpa -n shop -o yaml | bellows convert | kubectl apply -f -
  kubectl get scaledobjects -n shop -o yaml | bellows convert > autoscalers.yaml
  kubectl get vpa -n shop -o yaml | bellows convert > resizers.yaml
  bellows convert --to hpa autoscaler.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			kind, known := map[string]manifest.Kind{"autoscaler": manifest.Autoscaler, "hpa": manifest.HPA}[strings.ToLower(to)]
			if !known {
				return fmt.Errorf("--to %q is not autoscaler or hpa", to)
			}
			if !strings.EqualFold(output, yamlFormat) {
				return errors.New("-o must be yaml, since comments are kept")
			}
			paths := slices.Concat(files, args)
			if len(paths) == 0 {
				paths = []string{"-"}
			}
			return convertFiles(cmd, paths, kind)
		},
	}
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil, "a manifest file, or - for standard input; may be repeated")
	cmd.Flags().StringVar(&to, "to", "autoscaler", "the kind to write: autoscaler or hpa")
	cmd.Flags().StringVarP(&output, "output", "o", yamlFormat, "only yaml")
	completeFlagWith(cmd, "to", "autoscaler", "hpa")
	completeFlagWith(cmd, "output", yamlFormat)
	return cmd
}

// convertFiles prints nothing unless every file converts, so that a pipe never applies half.
func convertFiles(cmd *cobra.Command, paths []string, kind manifest.Kind) error {
	var all []byte
	for _, path := range paths {
		input, err := readInput(cmd, path, manifest.MaxBytes)
		if err != nil {
			return err
		}
		output, warnings, err := manifest.Convert(input, kind)
		if err != nil {
			return inputError(path, err)
		}
		warnAbout(cmd, path, warnings)
		if len(all) > 0 && !bytes.HasSuffix(all, []byte("\n")) {
			all = append(all, '\n')
		}
		if len(all) > 0 && !bytes.HasPrefix(output, []byte("---")) {
			all = append(all, "---\n"...)
		}
		all = append(all, output...)
	}
	_, err := cmd.OutOrStdout().Write(all)
	return err
}
