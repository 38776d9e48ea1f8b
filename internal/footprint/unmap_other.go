//go:build !linux

package footprint

// UnmapStartUpCode does nothing here.
func UnmapStartUpCode() {}
