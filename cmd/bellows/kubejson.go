package main

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/cmd/bellows/internal/explain"
)

func getJSON[T any](ctx context.Context, kube *rest.Config, into *T, path ...string) error {
	return explain.GetJSON(ctx, kube, into, nil, path...)
}
