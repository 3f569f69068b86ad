package awk

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func awk(stdin string, args ...string) (stdout, stderr string, exit int) {
	var out, messages strings.Builder
	exit = run(&program.Process{Ctx: context.Background(), Args: args, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages})
	return out.String(), messages.String(), exit
}

// The gawk that the corpus is compared with has no --csv, and another order for its loops.
func TestBeyondTheCorpus(t *testing.T) {
	for _, c := range []struct {
		args        []string
		stdin, want string
	}{
		{[]string{"--csv", `{print NF, $2}`}, "a,\"b,\"\"c\"\"\nd\",\r\n,\"\"\n", "3 b,\"c\"\nd\n2 \n"},
		{[]string{`{a[$0]} END {for (k in a) print k}`}, "10\nb\n9\na\n", "9\na\nb\n10\n"},
	} {
		if got, stderr, _ := awk(c.stdin, c.args...); got != c.want {
			t.Errorf("%q: got %q and %q, want %q", c.args, got, stderr, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, source := range []string{
		`function f() {f()} BEGIN {f()}`, `BEGIN {$1e9 = 1}`, `BEGIN {printf "%*d", 1e12, 1}`, strings.Repeat("(", 1e6),
	} {
		if _, stderr, exit := awk("", source); exit == 0 || !strings.Contains(stderr, "does not support") {
			t.Errorf("%.40s: status %d, %q", source, exit, stderr)
		}
	}
}

// No program causes a panic, and one that fails says why.
func TestRandomPrograms(t *testing.T) {
	parts := strings.Fields(`x x a a[x] a[1][2] $ $0 $2 NF RS FS FPAT FIELDWIDTHS CONVFMT 0 1 -1 .5 1e99 "" "%s" "%c%*d" "é" /a*/ / " \ [ ] ( ) ) ) , , , ; { }
		= = = += ++ - % ! ~ < ? : in if( else for(x print printf getline delete next f( split( substr( gsub( gensub( match( length asort( patsplit( sprintf(`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		source := "function f(a, x) {return a[x]} {"
		for range random.IntN(7) {
			source += parts[random.IntN(len(parts))] + " "
		}
		if _, stderr, exit := awk("a b\n\né\xff", "--sandbox", source+"; print $1, x .5}"); exit != 0 && stderr == "" {
			t.Errorf("%s: status %d without a message", source, exit)
		}
	}
}
