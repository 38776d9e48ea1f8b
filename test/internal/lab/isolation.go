package lab

import (
	"errors"
	"net"
)

// CheckIsolated returns an error unless only loopback is up. Karpenter and KEDA listen on every interface.
func CheckIsolated() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("this must run in a network namespace of its own, as it does under make")
		}
	}
	return err
}
