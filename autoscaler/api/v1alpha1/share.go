package v1alpha1

import (
	"regexp"
	"strconv"
)

var percentage = regexp.MustCompile(`^([0-9]*[.]?[0-9]+)%$`)

// ParseShare returns 0 for a text that is no percentage.
func ParseShare(text string) float64 {
	match := percentage.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	percent, _ := strconv.ParseFloat(match[1], 64)
	return percent / 100
}
