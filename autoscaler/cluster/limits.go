package cluster

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// Limits are what a namespace and the nodes allow.
type Limits struct {
	Ranges podsize.Ranges
	Quotas []podsize.Quota
	Nodes  Nodes
}

type limitCaches struct {
	ranges *watchcache.Cache[podsize.Ranges]
	quotas *watchcache.Cache[podsize.Quota]
	nodes  *watchcache.Cache[*podsize.Node]

	mu        sync.Mutex
	lastNodes Nodes
	nodesRead time.Time
}

func startNodeCache(ctx context.Context, clients *Clients) *watchcache.Cache[*podsize.Node] {
	nodes := func(string) watchcache.Client[*corev1.NodeList] { return clients.watching.CoreV1().Nodes() }
	return watchcache.Start(ctx, nodes, watchcache.Options[*corev1.Node, *podsize.Node]{Name: "nodes", Trim: podsize.NodeOf})
}

func startLimitCaches(ctx context.Context, clients *Clients, nodes *watchcache.Cache[*podsize.Node]) *limitCaches {
	core := clients.watching.CoreV1()
	return &limitCaches{
		ranges: watchcache.Start(ctx, core.LimitRanges, watchcache.Options[*corev1.LimitRange, podsize.Ranges]{
			Name: "limitranges", Trim: podsize.RangesOf,
		}),
		quotas: watchcache.Start(ctx, core.ResourceQuotas, watchcache.Options[*corev1.ResourceQuota, podsize.Quota]{
			Name: "resourcequotas", Trim: podsize.QuotaOf,
		}),
		nodes: nodes,
	}
}

func (c *limitCaches) of(namespace string) Limits {
	l := Limits{Quotas: c.quotas.All(namespace), Nodes: c.readNodes()}
	for _, ranges := range c.ranges.All(namespace) {
		l.Ranges = l.Ranges.And(ranges)
	}
	return l
}

// Nodes are the cluster's nodes.
type Nodes struct {
	All []*podsize.Node
	// Largest is the most of each resource that one pod may request on any of them.
	Largest podsize.Amounts
	names   sets.Set[string]
}

// readNodes goes through the nodes at most once a second, however many Resizers ask.
func (c *limitCaches) readNodes() Nodes {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.nodesRead) >= time.Second {
		all := c.nodes.All("")
		c.lastNodes, c.nodesRead = Nodes{all, podsize.LargestRoom(all), sets.New[string]()}, time.Now()
		for _, node := range all {
			c.lastNodes.names.Insert(node.Name)
		}
	}
	return c.lastNodes
}
