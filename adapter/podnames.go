package adapter

import "strings"

// The parts that controllers put after their own name. A template's hash has no vowels, which
// keeps the pods of web-api out of those of web.
const (
	templateHash = "-[bcdfghjklmnpqrstvwxz2456789]+"
	number       = "-[0-9]+"
	randomPart   = "-[a-z0-9]{5}"
)

// podNamePattern returns a regex for the names that a workload's pods have had.
func podNamePattern(kind, name string) string {
	name = strings.ReplaceAll(name, ".", "[.]")
	switch kind {
	case "Deployment", "Rollout":
		return name + templateHash + randomPart
	case "StatefulSet":
		return name + number
	case "ReplicaSet", "ReplicationController", "CloneSet":
		return name + randomPart
	case "DeploymentConfig":
		return name + number + randomPart
	}
	// Any other controller most likely works through one of those. A wider pattern would add up the neighbours' load.
	return name + "(?:" + templateHash + randomPart + "|" + number + "|" + randomPart + ")"
}
