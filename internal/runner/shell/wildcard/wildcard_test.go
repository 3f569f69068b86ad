package wildcard_test

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/wildcard"
)

func TestMatchAgreesWithPathMatchWithoutSlashes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(pieces ...string) (s string) {
		for range random.IntN(6) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 20000 {
		pattern, name := text("a", "b", "*", "*", "?", "[ab]", "[^a]", "[a-c]", `\*`), text("a", "b", "c", "*")
		if want, _ := path.Match(pattern, name); wildcard.Match(pattern, name) != want {
			t.Fatalf("Match(%q, %q) is not %v", pattern, name, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*", "a/.b", true}, {"a?b", "a/b", true}, {"?", "é", true}, {"[!a]", "\xff", true}, {"\xfe", "\xff", false},
		{"a[", "a[", true}, {"[]]", "]", true}, {"[a-]", "-", true}, {"[[:digit:]x]", "7", true}, {`a\`, `a\`, false},
		{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 200), false},
	} {
		if got := wildcard.Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}
