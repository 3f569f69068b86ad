// Package allownet keeps code to the domains that a user has allowed.
//
//	list.go       how the domains are written, and which hosts they admit
//	transport.go  HTTP to those hosts alone
package allownet

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// A List admits some hosts, on any port. Each entry is a name, an IP address, or *.NAME for the names beneath one.
type List []string

// Parse checks what a user wrote, and puts it in its usual form.
func Parse(patterns []string) (list List, err error) {
	for _, pattern := range patterns {
		if addr, err := netip.ParseAddr(pattern); err == nil {
			list = append(list, addr.Unmap().String())
			continue
		}
		domain, wild := strings.CutPrefix(pattern, "*.")
		domain, err := idna.Lookup.ToASCII(strings.TrimSuffix(domain, "."))
		if err != nil || domain == "" {
			return nil, fmt.Errorf("%q is not a domain: write example.com or *.example.com, with no scheme, port or path", pattern)
		}
		if wild {
			domain = "*." + domain
		}
		list = append(list, domain)
	}
	return list, nil
}

// Canonical returns a URL's host as a List would have it. A name is turned to ASCII first, as net/http does to dial it.
func Canonical(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, err := idna.Lookup.ToASCII(host)
		if err != nil {
			return host
		}
		host = ascii
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// Admits says whether a host, without its port, is on the list.
func (l List) Admits(host string) bool {
	host = Canonical(host)
	_, err := netip.ParseAddr(host)
	isName := err != nil
	return slices.ContainsFunc(l, func(pattern string) bool {
		suffix, wild := strings.CutPrefix(pattern, "*")
		return host == pattern || wild && isName && strings.HasSuffix(host, suffix)
	})
}
