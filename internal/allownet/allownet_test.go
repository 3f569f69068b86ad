package allownet

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
)

func TestAListAdmitsOnlyTheHostsThatAreNamed(t *testing.T) {
	list, err := Parse([]string{"API.example.com.", "*.bücher.example", "0::1", "*.0.0.1"})
	expect.OK(t, err)
	for host, want := range map[string]bool{
		"api.example.com": true, "example.com": false, "a.api.example.com": false, "xapi.example.com": false, "api.example.com.evil.test": false,
		"a.xn--bcher-kva.example": true, "a.b.xn--bcher-kva.example": true, "xn--bcher-kva.example": false, "axn--bcher-kva.example": false,
		"Api.Example.com.": true, "a.BÜCHER.example": true, "apİ.example.com": false, "::1": true, "127.0.0.1": false, "": false,
	} {
		if got := list.Admits(host); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
	for _, bad := range []string{"", "*", "*.", "a.*.com", "example.com:443", "example.com/path"} {
		if _, err := Parse([]string{bad}); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

// Nothing is dialled here: the addresses stand for what a resolver gave.
func TestALocalAddressMustBeOnTheListItself(t *testing.T) {
	list := List{"example.com", "10.0.0.7"}
	for address, want := range map[string]bool{
		"203.0.113.5": true, "[2001:db8::1]": true, "10.0.0.7": true, "[::ffff:10.0.0.7]": true, "[64:ff9b::cb00:7105]": true,
		"127.0.0.1": false, "127.8.8.8": false, "[::1]": false, "[::ffff:127.0.0.1]": false, "0.0.0.0": false, "[::]": false,
		"10.0.0.8": false, "172.16.0.1": false, "192.168.1.1": false, "[fd00::1]": false, "100.64.0.1": false,
		"169.254.1.1": false, "[fe80::1%eth0]": false, "224.0.0.1": false, "[64:ff9b::a00:8]": false,
	} {
		if err := list.checkAddress("example.com", address+":80"); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestATransportReachesOnlyWhatIsAllowed(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	for _, c := range []struct {
		list               List
		url, host, refusal string
	}{
		{List{"127.0.0.1"}, server.URL, "", ""},
		{List{"localhost", "127.0.0.1"}, byName, "", ""},
		{List{"localhost"}, byName, "", `"localhost" leads to the local address`},
		{List{"127.0.0.1"}, byName, "", `"localhost" is not allowed`},
		{List{"127.0.0.1"}, server.URL, "other.test:80", `"other.test" is not allowed`},
		{nil, server.URL, "", `"127.0.0.1" is not allowed`},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.url, nil)
		expect.OK(t, err)
		request.Host = c.host
		transport := c.list.Transport()
		response, err := transport.RoundTrip(request)
		if err == nil {
			expect.OK(t, response.Body.Close())
		}
		transport.Close()
		refusal, refused := errors.AsType[*Refusal](err)
		if c.refusal == "" && err != nil || c.refusal != "" && (!refused || !strings.Contains(refusal.Error(), c.refusal)) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
