package resizeplan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
)

// rememberKills reads OOM kills from pod status, since sampled usage rarely shows the spike.
func (p *planner) rememberKills(containers []string) {
	var kept []v1alpha1.OOMKill
	for _, name := range containers {
		kill := p.killOf(name)
		if p.Now.Sub(kill.Time.Time) > size.Window {
			kill.Memory = *podsize.Memory.Quantity(0)
		}
		p.addKills(&kill)
		if p.Now.Sub(kill.SeenUntil.Time) <= size.Window {
			kept = append(kept, kill)
		}
	}
	p.History.OOMKills = kept
}

func (p *planner) killOf(container string) v1alpha1.OOMKill {
	for _, kill := range p.History.OOMKills {
		if kill.Container == container {
			return kill
		}
	}
	return v1alpha1.OOMKill{Container: container}
}

func (p *planner) addKills(kill *v1alpha1.OOMKill) {
	seenUntil := kill.SeenUntil.Time
	for _, pod := range p.Workload.Pods {
		for i, state := range pod.Containers {
			isNew := state.KilledAt.After(seenUntil) && p.Now.Sub(state.KilledAt) <= size.Window
			if pod.Spec[i].Name != kill.Container || !isNew || state.KilledWith == 0 {
				continue
			}
			if state.KilledAt.After(kill.SeenUntil.Time) {
				kill.SeenUntil = metav1.NewTime(state.KilledAt)
			}
			highest, killedWith := podsize.Memory.Amount(&kill.Memory), podsize.Memory.Quantity(state.KilledWith)
			if state.KilledWith > highest {
				p.Kills = append(p.Kills, fmt.Sprintf("container %s of pod %s was OOM-killed at %s", kill.Container, pod.Name, killedWith))
			}
			if state.KilledWith >= highest {
				kill.Memory, kill.Time = *killedWith, metav1.NewTime(state.KilledAt)
			}
		}
	}
}

// rememberOriginals keeps the size at which each template's pods are created, for as long as it has any.
func (p *planner) rememberOriginals() {
	stored := p.History.Originals
	p.History.Originals = slices.DeleteFunc(stored, func(original v1alpha1.OriginalSize) bool {
		return !slices.ContainsFunc(p.live, func(pod *podsize.Pod) bool { return pod.Template == podsize.TemplateOfOriginal(original) })
	})
	if !p.resizesInPlace() {
		return
	}
	for _, pod := range p.live {
		if pod.Original == nil {
			p.rememberOriginal(pod)
		}
	}
}

func (p *planner) rememberOriginal(pod *podsize.Pod) {
	originals := p.History.Originals
	i := slices.IndexFunc(originals, func(o v1alpha1.OriginalSize) bool { return podsize.TemplateOfOriginal(o) == pod.Template })
	if i >= 0 && (pod.Resized || slices.Equal(podsize.SizeOf(originals[i].Containers), pod.Spec)) {
		return
	}
	seen := v1alpha1.OriginalSize{Owner: pod.Template.Owner, Revision: pod.Template.Revision, Containers: pod.Spec.API()}
	// A pod that someone else has resized only stands in, until one is seen that nobody has.
	if !pod.Resized {
		seen.Created = new(metav1.NewTime(pod.Created))
	}
	switch {
	case i < 0:
		p.History.Originals = append(originals, seen)
	case originals[i].Created == nil || pod.Created.After(originals[i].Created.Time):
		originals[i] = seen
	}
}

// originalOf returns the size at which a pod was created, as far as that is known.
func (p *planner) originalOf(pod *podsize.Pod) podsize.Size {
	original := pod.Original
	if original == nil && pod.Resized {
		original = podsize.StoredOriginal(&p.History, pod.Template)
	}
	return pod.Spec.With(original)
}

// rememberNodes moves the count only for a change of over one node and a tenth. At 30 nodes, 27 to 33 change nothing.
func (p *planner) rememberNodes(containers []string) {
	hasFormula := func(name string) bool {
		formulas := p.Policy.For(name).PerNode
		return formulas[podsize.CPU] != nil || formulas[podsize.Memory] != nil
	}
	last, now := p.History.Nodes, int32(len(p.Workload.Nodes.All))
	switch {
	case !slices.ContainsFunc(containers, hasFormula):
		p.History.Nodes = 0
	case now == 0:
	case last == 0, max(now-last, last-now) > max(1, last/10):
		p.History.Nodes = now
	}
}
