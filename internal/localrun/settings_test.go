package localrun

import (
	"strings"
	"testing"
)

func TestProxyAdmitsOnlyTheDomainsThatAreNamed(t *testing.T) {
	s := Settings{AllowNet: []string{"API.example.com.", "*.bücher.example"}}
	if err := s.complete("/", "/"); err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]bool{
		"api.example.com": true, "example.com": false, "a.api.example.com": false, "xapi.example.com": false, "api.example.com.evil.test": false,
		"a.xn--bcher-kva.example": true, "a.b.xn--bcher-kva.example": true, "xn--bcher-kva.example": false, "axn--bcher-kva.example": false,
	} {
		if got := (proxy{allowed: s.AllowNet}).admits(host); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
	for _, bad := range []string{"", "*", "*.", "a.*.com", "example.com:443", "example.com/path"} {
		if err := (&Settings{AllowNet: []string{bad}}).complete("/", "/"); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestNpmrcKeepsAllButItsLogins(t *testing.T) {
	kept := []string{"registry=https://example.com/", "@me:registry=https://example.com/", "//example.com/:_authToken=${TOKEN}", "always-auth=true"}
	logins := []string{"//example.com/:_authToken=secret", "_auth = secret", `//example.com:8080/a/:_password="secret"`, "\ufeff_authToken=secret"}
	got := string(withoutLogins([]byte(strings.Join(append(logins, kept...), "\r\n"))))
	if got = strings.Join(strings.Fields(got), " "); got != strings.Join(kept, " ") {
		t.Errorf("got %q", got)
	}
}
