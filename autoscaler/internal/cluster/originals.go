package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/bellows-k8s/bellows/autoscaler/internal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/internal/podsize"
	"github.com/bellows-k8s/bellows/internal/watchcache"
)

// restoreRequests replaces each pod that a Resizer has resized by one with the requests that it was
// created with. A Utilization target then stands for the same use per pod at any size.
func (c *Cluster) restoreRequests(ctx context.Context, namespace string, pods []*Pod) error {
	if c.sizing == nil || !slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.resized }) {
		return nil
	}
	if err := c.sizing.resizers.Err(ctx); watchcache.IsDenial(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("some pods have been resized, and Resizers cannot be read: %w", err)
	}
	resizers := c.sizing.resizers.All(namespace)
	originals := map[podsize.Template]podsize.Size{}
	for i, pod := range pods {
		if !pod.resized {
			continue
		}
		template := podsize.TemplateOf(pod.owner.uid, pod.Labels)
		original, known := originals[template]
		if !known {
			original = originalOf(template, resizers)
			originals[template] = original
		}
		if original != nil {
			pods[i] = new(*pod)
			pods[i].Requests = AsCreated(pod.Requests, original)
		}
	}
	return nil
}

func originalOf(template podsize.Template, resizers []*Resizer) podsize.Size {
	for _, r := range resizers {
		if original := podsize.StoredOriginal(&r.Status.History, template); original != nil {
			return original
		}
	}
	return nil
}

// AsCreated returns a pod's requests with the CPU and memory of its original size. A request that it did not have then is left out.
func AsCreated(requests []decide.Requests, original podsize.Size) []decide.Requests {
	requests = slices.Clone(requests)
	for i := range requests {
		first, known := original.Find(requests[i].Container)
		if !known {
			continue
		}
		amounts := slices.Clone(requests[i].Amounts)
		for _, r := range podsize.Resources {
			amounts = slices.DeleteFunc(amounts, func(a decide.Amount) bool { return a.Resource == r.Name() })
			if first.Requests[r] > 0 {
				amounts = append(amounts, decide.Amount{Resource: r.Name(), Milli: r.Quantity(first.Requests[r]).MilliValue()})
			}
		}
		requests[i].Amounts = amounts
	}
	return requests
}
