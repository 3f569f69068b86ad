package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// freePorts returns TCP ports on loopback that stay the test's own, even while nothing listens on them.
// They lie below those that the kernel hands out.
func freePorts(t *testing.T, n int) (ports []int) {
	t.Helper()
	eventually(t, "ports are free", func() bool {
		if port := 10000 + rand.IntN(20000); claimPort(t, port) {
			ports = append(ports, port)
		}
		return len(ports) == n
	})
	return ports
}

// claimPort holds the UDP port of the same number until the test ends, which keeps other tests from choosing it.
func claimPort(t *testing.T, port int) bool {
	address := fmt.Sprint("127.0.0.1:", port)
	claim, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", address)
	if err != nil {
		return false
	}
	t.Cleanup(func() { _ = claim.Close() })
	probe, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	return err == nil && probe.Close() == nil
}
