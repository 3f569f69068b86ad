package localrun

import (
	"strings"
	"testing"
)

func TestNpmrcKeepsAllButItsLogins(t *testing.T) {
	kept := []string{"registry=https://example.com/", "@me:registry=https://example.com/", "//example.com/:_authToken=${TOKEN}", "always-auth=true"}
	logins := []string{"//example.com/:_authToken=secret", "_auth = secret", `//example.com:8080/a/:_password="secret"`, "\ufeff_authToken=secret"}
	got := string(withoutLogins([]byte(strings.Join(append(logins, kept...), "\r\n"))))
	if got = strings.Join(strings.Fields(got), " "); got != strings.Join(kept, " ") {
		t.Errorf("got %q", got)
	}
}
