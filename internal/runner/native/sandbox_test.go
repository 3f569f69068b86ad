package native

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestUnconfinedOnlyIfTrustedAndWritable(t *testing.T) {
	r := newRig(t, "none")
	c, err := r.box.Confinement(r.policy)
	if err != nil || c.Name != "none" || !slices.Contains(c.Gaps, "A command can use the network.") {
		t.Errorf("got %+v, %v", c, err)
	}
	r.prints("echo ran", "ran\n")
	for want, p := range map[string]Policy{"trusted": {}, "read-only": {Trusted: true, ReadOnly: true}, "negative": {Trusted: true, Memory: -1}} {
		r.policy = p
		wantError(t, r.run("echo >f").err, want)
	}
	if _, err := os.Stat(r.dir + "/f"); err == nil {
		t.Error("a refused command ran")
	}
	_, err = New(Options{Only: "chroot"}).Confinement(Policy{Trusted: true})
	wantError(t, err, `no sandbox "chroot"`)
}

func TestSeatbeltProfile(t *testing.T) {
	const dir = `/store/w") (allow default) ("`
	v := view{trees: []string{"/usr"}, hidden: []string{"/store"}}
	// rules are the profile's lines, with each parameter replaced by its path.
	rules := func(p Policy) string {
		pl, err := seatbelt{options("", t.TempDir())}.plan(dir, p, v)
		if err != nil || pl.workspace != dir {
			t.Fatalf("got %+v, %v", pl, err)
		}
		args := seatbeltArgs(dir, "/store/tmp", p, v)
		profile := args[len(args)-1]
		if strings.Contains(profile, "/store") || strings.Count(profile, "(") != strings.Count(profile, ")") {
			t.Errorf("the profile has a path in it, or is unbalanced:\n%s", profile)
		}
		for pair := range slices.Chunk(args[:len(args)-2], 2) {
			name, path, _ := strings.Cut(pair[1], "=")
			profile = strings.ReplaceAll(profile, `(param "`+name+`")`, strings.Replace(path, dir, "DIR", 1))
		}
		return profile
	}

	rest := rules(Policy{})
	for _, want := range []string{"(deny default)", "(allow file-read* file-map-executable (subpath /usr))", "(deny file-read* file-write* (subpath /store))",
		"(allow file-read* file-map-executable (subpath DIR))", "network-outbound (subpath /store/tmp))", "(allow file-write* (subpath DIR))"} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("%s is missing or out of order in\n%s", want, rules(Policy{}))
		}
		rest = after
	}
	if strings.Contains(rules(Policy{ReadOnly: true}), "file-write* (subpath DIR)") {
		t.Error("a read-only profile allows writes")
	}
	for _, network := range []bool{false, true} {
		if profile := rules(Policy{Network: network}); strings.Contains(profile, "(remote ip)") != network || strings.Contains(profile, "(param") {
			t.Errorf("with Network %v:\n%s", network, profile)
		}
	}
}

func TestSeatbeltLetsShellsAndPythonWork(t *testing.T) {
	args := seatbeltArgs("/w", "/t", Policy{ReadOnly: true}, view{})
	profile := args[len(args)-1]
	for _, want := range []string{`(sysctl-name-prefix "kern.sysv.")`, `(allow file-write-data (literal "/private/var/tmp"))`} {
		if !strings.Contains(profile, want) {
			t.Errorf("%s is missing from\n%s", want, profile)
		}
	}
	_, rest, _ := strings.Cut(profile, `(allow file-read* file-write* (regex #"`)
	pattern, _, _ := strings.Cut(rest, `"`)
	for name, want := range map[string]bool{"sh-thd-1767000000": true, "sh-thd.5eJknh": true, "sh-thd-1/below": false, "other": false, "a/sh-thd-1": false} {
		if regexp.MustCompile(pattern).MatchString("/private/var/tmp/"+name) != want {
			t.Errorf("%q allows %s: want %v", pattern, name, want)
		}
	}
	pl, err := seatbelt{options("", t.TempDir())}.plan("/w", Policy{}, view{})
	if err != nil || !slices.Contains(pl.env, "TMPPREFIX="+pl.temp+"/zsh") {
		t.Errorf("got %+v, %v", pl, err)
	}
}

func TestSeatbeltSessionHidesSecretsAndShowsTheSite(t *testing.T) {
	s := Session{
		Site: "/nowhere/store/site", Folder: "/nowhere/app", Hidden: []string{"/nowhere/.ssh"}, Closed: []string{"/nowhere/store"}, NoNetwork: true,
		Grants: []Grant{{Path: "/nowhere/.agent/hooks"}, {Path: "/nowhere/.agent", Write: true}, {Path: "/nowhere/.ssh/known_hosts"}},
	}
	pl, err := seatbelt{}.planSession(s, []string{"self"}, "/t")
	if err != nil || pl.order.Dir != s.Site {
		t.Fatalf("got %+v, %v", pl, err)
	}
	args := pl.order.Wrapper[1:]
	profile := args[len(args)-1]
	for pair := range slices.Chunk(args[:len(args)-2], 2) {
		name, path, _ := strings.Cut(pair[1], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, strings.TrimPrefix(path, "/nowhere/"))
	}
	if strings.Contains(profile, "(remote ip") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile has the network, or is unbalanced:\n%s", profile)
	}
	rest := profile
	for _, want := range []string{"(deny default)", "(allow file-write* (subpath .agent))", "(deny file-write* (subpath .agent/hooks))",
		"(deny file-read* file-write* (subpath .ssh))", "file-map-executable (subpath .ssh/known_hosts))",
		"(deny file-read* file-write* (subpath store))", "(allow file-write* (subpath store/site))"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s is missing or out of order in\n%s", want, profile)
		}
	}
}
