// Command savings replays a folder of traces through each thing that Bellows plans, beside the best plain setting in hindsight.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

var sections = map[string]func(folder string) error{
	"capacity": capacity.print, "latency": latency.print, "queue": queue.print, "reserve": printReserve, "sizes": printSizes,
}

func main() {
	traces := flag.String("traces", "", "a folder with load/*.csv, each of timestamp,value, and usage/*/*.csv, each of timestamp,cpu,memory")
	only := flag.String("only", strings.Join(slices.Sorted(maps.Keys(sections)), ","), "comma-separated sections")
	flag.Parse()
	log.SetFlags(0)
	if _, err := os.Stat(*traces); err != nil {
		log.Fatal("give a folder of traces; docs/performance.md names the public ones")
	}
	for name := range strings.SplitSeq(*only, ",") {
		if sections[name] == nil {
			log.Fatalf("no section is called %q", name)
		}
		fmt.Printf("\n%s\n", name)
		if err := sections[name](*traces); err != nil {
			log.Fatal(err)
		}
	}
}

func filesIn(folder, pattern string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no %s", folder, pattern)
	}
	return paths, err
}

// outcome is one case. missed is a multiple of what was allowed, and cost a multiple of the reference's.
type outcome struct {
	name         string
	missed, cost float64
}

// score runs some cases on all cores, and prints each and their summary.
func score(count int, reference string, run func(i int) (outcome, error)) error {
	outcomes := make([]outcome, count)
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU())
	for i := range outcomes {
		workers.Go(func() (err error) {
			outcomes[i], err = run(i)
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	var costs []float64
	var held int
	var worst, sum float64
	for _, o := range outcomes {
		fmt.Printf("  %-40s missed %5.2f of its bound, at %.2f of the cost\n", o.name, o.missed, o.cost)
		costs, worst, sum = append(costs, o.cost), max(worst, o.missed), sum+math.Log(o.cost)
		if o.missed <= 1 {
			held++
		}
	}
	slices.Sort(costs)
	fmt.Printf("The bound held in %d of %d, and the worst missed %.2f of it. The cost was %.2f of %s, as a geometric mean with a median of %.2f.\n",
		held, count, worst, math.Exp(sum/float64(count)), reference, costs[count/2])
	return nil
}
