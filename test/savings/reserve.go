package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
)

const (
	poolSize, poolDays, learningDays = 10, 14, 7
	// A node has nodeUnits of a core each, and takes nodeMinutes to come.
	nodeUnits, nodeMinutes = 16, 3
	mostUnits              = 400
)

// podsOf is an HPA at 70% with the default window and tolerance. A trace of under two weeks is repeated.
func podsOf(l load, shiftDays int) (pods []float64) {
	var proposals []float64
	count := 1.0
	for i := range poolDays * day {
		proposal := l.minutes[(i+shiftDays*day)%len(l.minutes)] / (0.7 * podCapacity)
		if math.Abs(proposal/count-1) <= 0.1 {
			proposal = count
		}
		proposals = append(proposals[max(0, len(proposals)-4):], min(max(math.Ceil(proposal), 1), 5*meanPods))
		count = max(proposals[len(proposals)-1], min(slices.Max(proposals), count))
		pods = append(pods, count)
	}
	return pods
}

// pool is a node autoscaler, and the score of a reserve on it.
type pool struct {
	// lingers is how many minutes a node stays once it is not needed.
	lingers              int
	needed, nodes        []float64
	added, waited, spare float64
	lastRequested        float64
}

// minute takes the pods that came during the last one, and then the room that is asked for.
func (p *pool) minute(requested float64, keep func() int32) {
	if len(p.nodes) > nodeMinutes {
		rise := max(0, requested-p.lastRequested)
		p.added += rise
		p.waited += min(rise, max(0, requested-nodeUnits*slices.Min(p.nodes[len(p.nodes)-nodeMinutes-1:])))
	}
	p.needed = append(p.needed, math.Ceil((requested+float64(keep()))/nodeUnits))
	nodes := slices.Max(p.needed[max(0, len(p.needed)-1-p.lingers):])
	p.nodes, p.spare, p.lastRequested = append(p.nodes, nodes), p.spare+nodes*nodeUnits-requested, requested
}

// scored returns the pool with only its second week in the score.
func scored(requests []float64, lingers int, keep func(p *pool, minute int) int32) pool {
	p, before := pool{lingers: lingers}, pool{}
	for i, requested := range requests {
		if i == learningDays*day {
			before = p
		}
		p.minute(requested, func() int32 { return keep(&p, i) })
	}
	return pool{added: p.added - before.added, waited: p.waited - before.waited, spare: p.spare - before.spare}
}

func planned(requests []float64, bound float64) func(*pool, int) int32 {
	planner, settings := room.NewPlanner(), room.Settings{MaxWaiting: bound, MaxUnits: mostUnits, NodeTime: nodeMinutes * time.Minute, NodeUnits: nodeUnits}
	var added, waited []float64
	return func(p *pool, minute int) int32 {
		added, waited = append(added, p.added), append(waited, p.waited)
		weekAgo := max(0, minute-7*day)
		reading := room.Reading{Requested: requests[minute], NewPods: p.added - added[weekAgo], WaitedPods: p.waited - waited[weekAgo]}
		return planner.Step(monday.Add(time.Duration(minute)*time.Minute), reading, settings).Units
	}
}

func printReserve(folder string) error {
	loads, err := readLoads(folder)
	if err != nil {
		return err
	}
	// Karpenter removes an empty node at once by default, and the Cluster Autoscaler after 10 minutes.
	bounds, lingering := []float64{0.01, 0.05, 0.1}, []int{0, 10}
	return score(30, "the spare core-hours of the best fixed reserve in hindsight", func(i int) (outcome, error) {
		bound, lingers, random := bounds[i%3], lingering[i%2], rand.New(rand.NewPCG(uint64(i), 0))
		requests := make([]float64, poolDays*day)
		for _, chosen := range random.Perm(max(len(loads), poolSize))[:poolSize] {
			for minute, pods := range podsOf(loads[chosen%len(loads)], random.IntN(7)) {
				requests[minute] += pods
			}
		}
		own := scored(requests, lingers, planned(requests, bound))
		var fixed pool
		for units := range int32(mostUnits) {
			if fixed = scored(requests, lingers, func(*pool, int) int32 { return units }); fixed.waited <= bound*fixed.added {
				break
			}
		}
		name := fmt.Sprintf("pool %d, %g%%, nodes linger %d minutes", i+1, 100*bound, lingers)
		return outcome{name, own.waited / own.added / bound, own.spare / fixed.spare}, nil
	})
}
