package replay

import (
	"math"
	"time"
)

// slack keeps rounding error from turning an exact fit into one more pod, or into overload.
const slack = 1e-9

// podsFor returns how many pods it takes to carry a demand.
func podsFor(demand, perPod float64) int32 {
	return int32(min(math.Ceil(demand/perPod*(1-slack)), math.MaxInt32))
}

// batch is pods that were asked for together, and when they leave the stage that they are in.
type batch struct {
	pods  int32
	until time.Duration
}

// batches are oldest first.
type batches []batch

func (b batches) pods() (sum int32) {
	for _, one := range b {
		sum += one.pods
	}
	return sum
}

// withoutYoungest removes up to the given number of pods.
func (b batches) withoutYoungest(surplus int32) batches {
	for surplus > 0 && len(b) > 0 {
		last := &b[len(b)-1]
		removed := min(surplus, last.pods)
		surplus -= removed
		last.pods -= removed
		if last.pods == 0 {
			b = b[:len(b)-1]
		}
	}
	return b
}

// workload moves pods and demand through time, and keeps the score. Demand that finds no room is
// lost, unless the model has a queue.
type workload struct {
	model *Model
	// ahead is the rest of the trace, from the stretch that now is in.
	ahead           []stretch
	now             time.Duration
	replicas, ready int32
	// warming are the ready pods that are within warmUp.
	starting, warming batches
	warmUp            time.Duration
	meter             meter
	backlog           backlog
	// charts are filled in along the way.
	charts []*Chart
	// expected is an objective's forecast, or NaN.
	expected float64
	// scoreFrom is when the score starts, and readyAtScore the pods that served then.
	scoreFrom    time.Duration
	readyAtScore int32

	replicaSeconds, demanded, unserved float64
	overloaded                         time.Duration
	peak                               int32
}

// advance runs the workload up to the given time, which must be within the trace.
func (w *workload) advance(to time.Duration) {
	for w.now < to {
		var capacityEnds time.Duration
		w.meter.podCapacity, capacityEnds = w.model.capacityAt(w.now)
		until := min(to, w.ahead[0].end, w.nextChange(), capacityEnds)
		if w.now < w.scoreFrom {
			until = min(until, w.scoreFrom)
		}
		w.serve(until)
		w.now = until
		if until == w.scoreFrom {
			w.replicaSeconds, w.demanded, w.unserved, w.overloaded, w.peak = 0, 0, 0, 0, w.replicas
			w.readyAtScore = w.ready
		}
		if until == w.ahead[0].end && len(w.ahead) > 1 {
			w.ahead = w.ahead[1:]
		}
		w.finishStarting()
		if until == w.meter.nextScrape {
			w.meter.scrape(w.ahead[0].demand, w.ready)
			w.backlog.scraped = w.backlog.messages
		}
	}
}

// nextChange returns the first time at which the loop could see something new.
func (w *workload) nextChange() time.Duration {
	next := w.meter.nextScrape
	if len(w.starting) > 0 {
		next = min(next, w.starting[0].until)
	}
	if len(w.warming) > 0 {
		next = min(next, w.warming[0].until)
	}
	return next
}

// serve accounts for the time up to until, in which nothing changes.
func (w *workload) serve(until time.Duration) {
	length, demand, capacity := until-w.now, w.ahead[0].demand, float64(w.ready)*w.meter.podCapacity
	seconds := float64(length) * 1e-9
	w.replicaSeconds += float64(w.replicas) * seconds
	var excess float64
	if !w.ahead[0].isGap() {
		w.demanded += demand * seconds
	}
	switch settings := &w.model.queue; {
	case settings.IsSet():
		late := w.backlog.drain(seconds, demand, w.ready, w.meter.podCapacity, settings)
		capacity, w.unserved = settings.Working(w.ready)*w.meter.podCapacity, w.unserved+late
		if w.backlog.line.Wait() > settings.Under {
			excess = late / seconds
			w.overloaded += length
		}
	case !w.ahead[0].isGap():
		isOverloaded := demand*(1-slack) > capacity
		if isOverloaded {
			excess = demand - capacity
			w.overloaded += length
		}
		if isOverloaded || w.model.curve.Capacity > 0 {
			w.unserved += demand * w.model.missShare(demand, w.ready, w.meter.podCapacity) * seconds
		}
	}
	w.meter.add(demand, w.ready, length)
	for _, chart := range w.charts {
		chart.add(w.now, until, moment{demand, capacity, excess, w.expected, w.replicas})
	}
}

func (w *workload) finishStarting() {
	for len(w.starting) > 0 && w.starting[0].until <= w.now {
		w.ready += w.starting[0].pods
		if w.warmUp > 0 {
			w.warming = append(w.warming, batch{w.starting[0].pods, w.now + w.warmUp})
		}
		w.starting = w.starting[1:]
	}
	for len(w.warming) > 0 && w.warming[0].until <= w.now {
		w.warming = w.warming[1:]
	}
}

// scale sets the count. Like a ReplicaSet, it removes the youngest pods first.
func (w *workload) scale(to int32) {
	if to > w.replicas {
		w.starting = append(w.starting, batch{to - w.replicas, w.now + w.model.Startup})
		w.finishStarting()
	}
	w.starting = w.starting.withoutYoungest(w.replicas - to)
	if to < w.ready {
		w.warming = w.warming.withoutYoungest(w.ready - to)
		w.ready = to
		w.meter.keepPods(to)
	}
	w.replicas, w.peak = to, max(w.peak, to)
}

func (w *workload) figures(events int) Figures {
	f := Figures{ReplicaHours: w.replicaSeconds / 3600, PeakReplicas: w.peak, OverloadedSeconds: w.overloaded.Seconds(), ScaleEvents: events}
	if w.demanded > 0 {
		f.UnservedShare = w.unserved / w.demanded
	}
	return f
}
