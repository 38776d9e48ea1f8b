package manifest

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
)

// addClusterObject checks one of the kinds that have no namespace. checkSpec finds what the API server would let through.
func (c *checker) addClusterObject(p placed, checkSpec func(*yaml.Node) error) {
	c.objects++
	spec, err := p.vettedSpec()
	if err == nil {
		err = cmp.Or(clusterSchemas[p.kind].check(p.object), checkSpec(spec))
	}
	if err != nil {
		c.report(p, audit.Invalid(err))
	}
}

func checkFleetPolicy(spec *yaml.Node) error {
	if err := decodeStrictly(spec, new(v1alpha1.FleetPolicySpec)); err != nil {
		return err
	}
	data, err := toJSON(spec)
	return cmp.Or(err, fleet.Decode("", data).Err())
}

func checkNodeReserve(node *yaml.Node) error {
	var spec v1alpha1.NodeReserveSpec
	if err := decodeStrictly(node, &spec); err != nil {
		return err
	}
	_, err := room.Compile(&spec)
	return err
}
