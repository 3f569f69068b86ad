package allownet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

// A Refusal is the error for a request that a backend's list does not admit.
type Refusal struct {
	Host string
	// Address is set if the host is on the list, and leads to this local address, which is not.
	Address string
}

func (r *Refusal) Error() string {
	const where = "to this backend's allow_net, in the daemon's config.toml"
	if r.Address != "" {
		return fmt.Sprintf("%.253q leads to the local address %s: to reach it, add that address %s", r.Host, r.Address, where)
	}
	return fmt.Sprintf("the domain %.253q is not allowed: to reach it, add it %s", r.Host, where)
}

// A Transport makes requests to the hosts of a list: directly, and with no change to what they send.
type Transport struct {
	list List
	http *http.Transport
}

// Transport returns a new one, which must be closed.
func (l List) Transport() *Transport {
	return &Transport{l, &http.Transport{
		DialContext: l.dial, ForceAttemptHTTP2: true, DisableCompression: true,
		MaxIdleConns: 8, TLSHandshakeTimeout: time.Minute, MaxResponseHeaderBytes: 300 << 10,
	}}
}

// RoundTrip checks the Host header too, since one address may serve many domains.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	hosts := []string{r.URL.Hostname()}
	if r.Host != "" {
		hosts = append(hosts, (&url.URL{Host: r.Host}).Hostname())
	}
	for _, host := range hosts {
		if !t.list.Admits(host) {
			if r.Body != nil {
				_ = r.Body.Close()
			}
			return nil, &Refusal{Host: Canonical(host)}
		}
	}
	return t.http.RoundTrip(r)
}

// Close drops the connections that no request is using.
func (t *Transport) Close() { t.http.CloseIdleConnections() }

// dial checks each address just before it connects to it, so a name cannot resolve differently in between.
func (l List) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(hostPort)
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return l.checkAddress(host, address) }}
	return dialer.DialContext(ctx, network, hostPort)
}

// checkAddress keeps whoever controls an allowed name from pointing it at the daemon's own host or network.
func (l List) checkAddress(host, address string) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if addr := resolved.Addr().Unmap(); isLocal(addr) && !l.Admits(addr.String()) {
		return &Refusal{Host: host, Address: addr.String()}
	}
	return nil
}

func isLocal(addr netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	if in("64:ff9b::/96") { // NAT64 passes it on to the IPv4 address at its end
		return isLocal(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
	}
	// The last is for carriers' NAT, and clouds and VPNs use it as a private range.
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || in("0.0.0.0/8") || in("100.64.0.0/10")
}
