package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// marked puts each match of a text between angle brackets.
func marked(re *Regexp, text string) string {
	var out strings.Builder
	end := 0
	for match := range re.All([]byte(text)) {
		out.WriteString(text[end:match[0]] + "<" + text[match[0]:match[1]] + ">")
		end = match[1]
	}
	return out.String() + text[end:]
}

func TestMatches(t *testing.T) {
	basic, extended, perl, awk := Options{}, Options{Syntax: Extended}, Options{Syntax: Perl}, Options{Syntax: Awk}
	for _, c := range []struct {
		options       Options
		pattern, want string
	}{
		{basic, `a\|ab`, "<ab>c"},
		{basic, `*a+\(b\)\{2\}`, "<*a+bb>"},
		{basic, `a^$b`, "<a^$b>"},
		{basic, `^a`, "<a>aa"},
		{basic, `[\]]`, `a<\]>`},
		{basic, `\(a\|ab\)\1*`, "<abab>c"},
		{basic, `\<é\w*\>`, "<été> fée"},
		{basic, `\bf`, "éf <f>"},
		{basic, `b*`, "<>a<b>c<>"},
		{basic, `.\+`, "<a\n>\xff<é\ufffd>"},
		{basic, "\xff", "\ufffd<\xff>"},
		{extended, `a+?b{,2}{`, "<b{>"},
		{extended, `[[:upper:]]|x)`, "<É>e<x)>"},
		{Options{Bytes: true}, "[\x80-\xff]", "a<\xc3><\xa9>"},
		{Options{Multiline: true}, `^.*$`, "<a>\n<b>"},
		{Options{IgnoreCase: true}, `\(é\)\1`, "<Éé>"},
		{Options{Syntax: Fixed, Word: true}, `a.`, "ba. <a.> a.b ax"},
		{Options{Syntax: Extended, Whole: true}, `a|ab`, "<ab>"},
		{awk, `[\]\t]\y\303\251`, "<]é><\té>"},
		{perl, `a|ab`, "<a>b"},
		{perl, `(?<=é)\d+?`, "\xffé<1>2"},
		{perl, `(?P<k>\w)=\K(.)\1\2`, "é=<xéx>"},
		{perl, `\b[[:alpha:]]\h`, "éé <é >"},
		{perl, `[[:space:][:punct:]]|[^\x00-\x{ff}]`, "é< ><€>"},
		{Options{Syntax: Perl, Bytes: true}, `[\x80-\xff]+`, "a<€>"},
	} {
		re, err := Compile(c.pattern, c.options)
		if err != nil {
			t.Errorf("%q: %v", c.pattern, err)
			continue
		}
		text := strings.NewReplacer("<", "", ">", "").Replace(c.want)
		if got := marked(re, text); got != c.want || !re.Match([]byte(text)) {
			t.Errorf("%q: got %q, want %q", c.pattern, got, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for pattern, want := range map[string]syntaxError{
		`a\`: errBackslash, `\(`: errOpen, `\)`: errClose, `a\{1`: errBrace, `a\{2,1\}`: errInterval, `\(a\1\)`: errReference,
		`[a`: errBracket, `[[:no:]]`: errClass, `[:space:]`: errBareClass, `[z-a]`: errRange, `a\{1001\}`: errTooBig,
	} {
		if _, err := Compile(pattern, Options{}); err == nil || err.Error() != want.Error() {
			t.Errorf("%q: got %v, want %v", pattern, err, want)
		}
	}
}

// No pattern causes a panic, and the two ways to match one agree.
func TestEnginesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(most int, parts ...string) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 5000 {
		pattern := pick(8, strings.Fields(`a b é . * + ? ( ) (a|b) | ^ $ \b \ [ ] [^a] {1,2} \1 \< \x`)...)
		re, err := Compile(pattern, Options{Syntax: Syntax(random.IntN(int(Awk) + 1))})
		if err != nil {
			continue
		}
		text := []byte(pick(8, "a", "b", " ", "é", "\xff"))
		got, want := re.FindAt(text, 0), re.exact(text)(0)
		if !slices.Equal(got[:min(2, len(got))], want[:min(2, len(want))]) {
			t.Errorf("%q in %q: got %v, want %v", pattern, text, got, want)
		}
	}
}
