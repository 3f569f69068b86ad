package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/runner"
)

func load(t *testing.T, text string) (runner.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return runner.LoadConfig(path)
}

func TestConfigChangesOnlyWhatItNames(t *testing.T) {
	c, err := load(t, "\uFEFFdefault_backend = 'look'\r\n\r\n[backends.js]\r\ndisabled = true\r\n"+
		"[backends.native]\r\nnetwork = true\r\n[backends.look]\r\ntype = 'Shell'\r\nread_only = true\r\ntimeout = '5s'\r\noutput = 1000\r\n")
	if err != nil {
		t.Fatal(err)
	}
	look, _ := c.Backend("")
	if look.ID != "look" || look.Type != runner.Shell || !look.ReadOnly || look.Timeout.Duration != 5*time.Second || look.Output != 1000 {
		t.Errorf("the default is %+v", look)
	}
	if native := c.Backends["native"]; !native.Network || native.ReadOnly || native.Memory != 4<<30 || c.MaxRuns != 24 || len(c.Backends) != 3 {
		t.Errorf("the config is %+v", c)
	}
}

func TestConfigSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"max_run = 3":                          `no key "max_run"`,
		"max_runs = 0":                         "1 or more",
		"default_backend = 'x'":                "no such backend",
		"[backend.js]":                         `no key "backend.js"`,
		"[backends.x]":                         "its type must be",
		"[backends.'a b']\ntype = 'js'":        "cannot be a backend's id",
		"[backends.js]\nnetwork = true":        "only for the type native",
		"[backends.shell]\nnetwork = true":     "allow_net",
		"[backends.js]\nallow_net = ['a.b']":   "only for the type shell",
		"[backends.shell]\nallow_net = ['*']":  "not a domain",
		"[backends.js]\ntimeout = 30":          `such as "90s"`,
		"[backends.js]\nmemory = 512":          "32 MiB or more",
		"[backends.js]\noutput = 'lots'":       "not a size",
		"[backends.js]\nmemory = '1,5GiB'":     "not a size",
		"[backends.js]\nread_only = 'yes'":     "line 2",
		"[backends.js]\nenv = {'A=B' = 'c'}":   "environment variable",
		"[backends.native]\npaths = ['~/bin']": "must start with /",
		"\xff\xfem\x00a\x00x\x00":              "UTF-16",
		strings.Repeat("#", 2<<20):             "at most 1.0 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v; want %s", text, err, want)
		}
	}
}

// The defaults may allow more than the file did.
func TestALinkToAMissingConfigIsNoDefault(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.Symlink("moved", path); err != nil {
		t.Fatal(err)
	}
	if _, err := runner.LoadConfig(path); err == nil || !strings.Contains(err.Error(), "link") {
		t.Errorf("the error is %v", err)
	}
}
