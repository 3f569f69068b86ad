package jq

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// call runs jq on standard input alone.
func call(ctx context.Context, stdin string, args ...string) (stdout, stderr string, exit int) {
	var out, messages strings.Builder
	exit = run(&program.Process{Ctx: ctx, Name: "jq", Args: args, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages})
	return out.String(), messages.String(), exit
}

// The corpus has what all versions of jq agree on. These are the answers of jq 1.7.1.
func TestAsVersion17(t *testing.T) {
	for _, c := range []struct {
		stdin, program, want string
		exit                 int
	}{
		{`{"v":1.10,"id":12345678901234567890123,"n":1.0}`, `.n += 1`, `{"v":1.10,"id":12345678901234567890123,"n":2}`, 0},
		{`[1e2,0.0000001,-0,007,1.50e-2,1e1000]`, `.`, `[1E+2,1E-7,-0,7,0.0150,1E+1000]`, 0},
		{`[9007199254740993,9007199254740992]`, `.[0] == .[1], sort, (.[0] | tostring)`, `false [9007199254740992,9007199254740993] "9007199254740993"`, 0},
		{`"1.50"`, `tonumber, 2.50, 1e17 + 0, infinite, nan`, `1.50 2.50 1e+17 1.7976931348623157e+308 null`, 0},
		{`[1,2,3,4]`, `.[] |= select(. % 2 == 0)`, `[2,4]`, 0},
		{`{"z":1,"a":{"y":2,"b":3}}`, `pick(.a.b, .z)`, `{"a":{"b":3},"z":1}`, 0},
		{`{"z":null,"m":1,"a":2}`, `map_values(values)`, `{"m":1,"a":2}`, 0},
		{`-2`, `abs, if . > 0 then 1 end, [limit(0; 1)]`, `2 -2 []`, 0},
		{`"ab"`, `gsub(""; "-"), [sub("a"; "1", "2")], gsub("^"; ">")`, `"-a-b-" ["1b","2b"] ">ab"`, 0},
		{`[[null,2]]`, `(.[0][0], .[0], .[0][0][0]) |= if type == "array" then [., .] else . + 1 end`, `[[[2,2],[1,2]]]`, 0},
		{`1 {`, `.`, `1`, 5},
		{`1`, `error(null)`, ``, 5},
	} {
		stdout, stderr, exit := call(t.Context(), c.stdin, "-c", c.program)
		if got := strings.Join(strings.Fields(stdout), " "); got != c.want || exit != c.exit {
			t.Errorf("%s: got %s, exit %d; want %s, exit %d\n%s", c.program, got, exit, c.want, c.exit, stderr)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ stdin, program, message string }{
		{`1`, `def f: 1 + f; f`, "calls are in progress"},
		{`1`, `def f: try [{a: f}] catch .; f`, "calls are in progress"},
		{strings.Repeat("[", 1<<20), `.`, "depth limit"},
		{`[]`, `.[1e12] = 1`, "too large"},
		{`"x"`, `. * 1e12`, "too long"},
	} {
		if _, stderr, exit := call(t.Context(), c.stdin, c.program); exit != exitFailure || !strings.Contains(stderr, c.message) {
			t.Errorf("%s: exit %d, %s", c.program, exit, stderr)
		}
	}
}

func TestEndlessProgramsCanBeKilled(t *testing.T) {
	for _, source := range []string{`last(range(infinite))`, `repeat(empty)`, `until(false; .)`} {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if _, _, exit := call(ctx, "", "-n", source); exit == 0 {
			t.Errorf("%s succeeded", source)
		}
	}
}

// Values are never changed in place, which would make each of these quadratic if it were done simply.
func TestMemoryGrowsInProportion(t *testing.T) {
	allocated := func(n int, source string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, stderr, exit := call(t.Context(), fmt.Sprint(n), "[range(.)] | "+source+" | length"); exit != 0 {
			t.Fatal(stderr)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, source := range []string{
		`reduce .[] as $n ({}; .["k\($n)"] = $n)`, `reduce .[] as $n ({}; .all += [$n])`, `.[] += 1`, `map({a: .}) | .[].a |= 0`,
		`del(.[] | select(. % 2 == 0))`, `INDEX(.) | with_entries(.) | map_values(1)`, `map(tostring) | add | gsub("1"; "x")`, `fromstream(tostream)`,
	} {
		if small, large := allocated(2000, source), allocated(16000, source); large > 16*small {
			t.Errorf("%s: %d bytes, and %d for 8 times the input", source, small, large)
		}
	}
}

func TestObjectVersionsAgainstAModel(t *testing.T) {
	type version struct {
		*object
		keys   []string
		values []any
	}
	random := rand.New(rand.NewPCG(1, 2))
	versions := []version{{object: newObject()}}
	for i := range 2000 {
		old := versions[max(0, len(versions)-1-random.IntN(21)/20)]
		key := fmt.Sprint(random.IntN(3000))
		next := version{old.with(key, i), slices.Clone(old.keys), slices.Clone(old.values)}
		if place := slices.Index(old.keys, key); place >= 0 {
			next.values[place] = i
		} else {
			next.keys, next.values = append(next.keys, key), append(next.values, i)
		}
		versions = append(versions, next)
	}
	for n, v := range versions {
		if !slices.Equal(v.object.keys(), v.keys) || !slices.EqualFunc(v.keys, v.values, func(k string, want any) bool { return v.get(k) == want }) {
			t.Fatalf("version %d has changed", n)
		}
	}
}

// TestNeverPanics gives each builtin, and each form of expression, values of every kind.
func TestNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	atoms := strings.Fields(`. .a .[]? .. null true 0 -1 2.5 nan "" "a" "é(" [] [0] ["a",1] [[0],[{}]] {} {a:[1,{b:2}]} {start:1} empty`)
	forms := []string{
		"#|#", "#,#", "#+#", "#-#", "#*#", "#/#", "#%#", "#<#", "#//#", "#=#", "#|=#", "#+=#", "#[#]", "#[#:#]", "{#:#}", "[#]", "#?", "-#",
		"# as [$a,{$b,#:$c}] ?// $a|[$a,$b,$c]", "reduce # as $x (#;#)", "foreach # as [$x] (#;#;$x)", `@csv "\(#)"`, "label $l|#,break $l",
	}
	names, _, _ := call(t.Context(), "", "-rn", `builtins[] | select(test("^(repeat|recurse|while|until|range|modulemeta)/") | not)`)
	for name := range strings.FieldsSeq(names) {
		name, arity, _ := strings.Cut(name, "/")
		forms = append(forms, "#|"+name+map[string]string{"1": "(#)", "2": "(#;#)", "3": "(#;#;#)", "4": "(#;#;#;#)"}[arity])
	}
	fill := func(form string, operands []string) string {
		for range strings.Count(form, "#") {
			form = strings.Replace(form, "#", "("+pick(operands)+")", 1)
		}
		return form
	}
	for _, form := range forms {
		var tries []string
		for range 60 {
			tries = append(tries, "try ("+fill(form, append(atoms, fill(pick(forms[:13]), atoms)))+")")
		}
		if _, stderr, exit := call(t.Context(), `{"a":[1,"x"]} [3,null]`, strings.Join(tries, ",")); exit == exitCompile {
			t.Errorf("%s: %s", form, stderr)
		}
	}
	for range 3000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pick([]string{"[", "]", "{", "}", ",", ":", `"`, `"a"`, `\`, "1", "e", "-", ".", " ", "nul", "\xef", byteOrderMark}))
		}
		_, _ = allJSON(text.String())
	}
}
