package lookup

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/internal/cli/console"
)

func (f *Flags) contextNames(context.Context) []string {
	config, _ := f.loader().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts))
}

func (f *Flags) namespaceNames(ctx context.Context) []string {
	kube := f.LoadIfAny()
	if kube == nil {
		return nil
	}
	return namesIn(ctx, kube, Listing{Resource: corev1.SchemeGroupVersion.WithResource("namespaces")})
}

// namesIn returns none if the objects cannot be listed.
func namesIn(ctx context.Context, kube *rest.Config, what Listing) (names []string) {
	all, _ := All[*metav1.PartialObjectMetadata](ctx, kube, what)
	for _, item := range all {
		names = append(names, item.Name)
	}
	return names
}

// CompleteObjects offers the given kinds, and then their objects as kind/name or as a second argument.
func (f *Flags) CompleteObjects(kinds ...*Kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		word, _, hasKind := strings.Cut(strings.Join(append(args, typed), "/"), "/")
		if !hasKind {
			for _, kind := range kinds {
				offers = append(offers, kind.Word+"/")
			}
			offers = console.StartingWith(typed, offers)
		}
		kind := KindOf(word)
		kube, namespace, err := f.Load()
		switch {
		case len(offers) > 0:
			return offers, cobra.ShellCompDirectiveNoSpace
		case !hasKind || kind == nil || err != nil:
			return nil, cobra.ShellCompDirectiveDefault
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), console.CompletionTimeout)
		defer cancel()
		for _, name := range namesIn(ctx, kube, kind.In(namespace)) {
			if len(args) == 0 {
				name = word + "/" + name
			}
			offers = append(offers, name)
		}
		return console.StartingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp
	}
}
