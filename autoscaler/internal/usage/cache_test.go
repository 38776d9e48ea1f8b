package usage

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

func TestTheCacheReadsOnlyWhatIsNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDatabase()
		d.run(webPod, 2*day, -time.Hour, 1)
		d.run("web-7d4b9c8f6-b2b2b", -10*time.Minute, -40*time.Minute, 3)
		cache := NewCache(d)
		first, err := cache.Get(t.Context(), shopWeb, d.now)
		require.NoError(t, err)
		assert.Equal(t, 3*14, d.queries())

		var last map[Ref]Containers
		for after := 10 * time.Second; after <= time.Hour; after += 10 * time.Second {
			last, err = cache.Get(t.Context(), shopWeb, d.now.Add(after))
			require.NoError(t, err)
		}
		assert.Less(t, d.asked[1].End.Sub(d.asked[1].Start), time.Hour)
		assert.Equal(t, 3*60, d.queries())
		assertUse(t, 1, first[web]["app"])

		afresh, err := NewCache(d).Get(t.Context(), shopWeb, d.now.Add(time.Hour))
		require.NoError(t, err)
		// As text, since NaN equals nothing.
		assert.Equal(t, fmt.Sprint(afresh), fmt.Sprint(last), "a new leader knows what the old one did")
		assert.InDelta(t, 3*mi, size.UseOf(last[web]["app"]).High.Memory, 1)
	})
}

func TestAnOutageIsFilledInAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDatabase()
		d.run(webPod, 2*day, -time.Hour, 1)
		cache := NewCache(d)
		_, err := cache.Get(t.Context(), shopWeb, d.now)
		require.NoError(t, err)
		d.queries()

		d.fail = func(usageseries.Query) error { return errors.New("down") }
		for after := time.Minute; after < 51*time.Minute; after += time.Second {
			_, err := cache.Get(t.Context(), shopWeb, d.now.Add(after))
			require.EqualError(t, err, "down")
		}
		assert.Equal(t, 4*50, d.queries())

		d.fail = nil
		found, err := cache.Get(t.Context(), shopWeb, d.now.Add(time.Hour))
		require.NoError(t, err)
		assert.Equal(t, 2*day+time.Hour+size.Step, size.UseOf(found[web]["app"]).Sampled)
	})
}

func TestCallersOfOneNamespaceShareItsQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workloads = 30
		d := newDatabase()
		for i := range workloads {
			d.run(fmt.Sprintf("db%d-0", i), time.Hour, 0, float64(i+1))
		}
		d.fail = func(usageseries.Query) error {
			time.Sleep(time.Second)
			return nil
		}
		cache := NewCache(d)
		getAll := func(now time.Time) int {
			var callers sync.WaitGroup
			for i := range workloads {
				callers.Go(func() {
					own := Ref{"StatefulSet", fmt.Sprint("db", i)}
					found, err := cache.Get(t.Context(), Namespace{Name: "shop", Workloads: []Ref{own}}, now)
					assert.NoError(t, err)
					assertUse(t, float64(i+1), found[own]["app"])
				})
			}
			callers.Wait()
			return d.queries()
		}
		assert.LessOrEqual(t, getAll(d.now), 2*3*14)
		assert.Equal(t, 3, getAll(d.now.Add(time.Minute)))

		_, err := cache.Get(t.Context(), Namespace{Name: "bank"}, d.now.Add(2*time.Hour))
		require.NoError(t, err)
		assert.NotContains(t, cache.namespaces, "shop", "nobody has asked for an hour")
	})
}
