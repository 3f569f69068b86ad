package filetools

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

func newView(t *testing.T) (*billyfs.FS, *vfscore.Workspace) {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	return billyfs.New(ws.Main(), billyfs.Options{}), ws
}

func store(t *testing.T, view *billyfs.FS, name, content string) {
	t.Helper()
	if _, err := Put(view, name, strings.NewReader(content), PutOptions{}, nil); err != nil {
		t.Fatal(err)
	}
}

func TestGrepLines(t *testing.T) {
	view, _ := newView(t)
	long := strings.Repeat("é", copyBuffer+9)
	for name, c := range map[string]struct {
		content, pattern string
		want             []string // line, length of the text, truncated
	}{
		"no final line break":       {"a\nab", "b$", []string{"2 2 false"}},
		"empty lines":               {"\n\n", "^$", []string{"1 0 false", "2 0 false"}},
		"empty file":                {"", "", nil},
		"end of a long line":        {"x" + long + "end\nend\n", "end$", []string{fmt.Sprint("1 ", maxLine-1, " true"), "2 3 false"}},
		"start of a long line":      {"ab" + long + "\nab\n", "^ab", []string{fmt.Sprint("1 ", maxLine, " true"), "2 2 false"}},
		"across the buffer's edge":  {strings.Repeat("x", maxLine-2) + "edge", "edge", []string{fmt.Sprint("1 ", maxLine, " true")}},
		"across a block's edge":     {strings.Repeat("\n", copyBuffer-2) + "edge\nedge", "edge", []string{fmt.Sprint(copyBuffer-1, " 4 false"), fmt.Sprint(copyBuffer, " 4 false")}},
		"a line that fills a block": {strings.Repeat("x", copyBuffer), "x$|^$", []string{fmt.Sprint("1 ", maxLine, " true")}},
		"past what is held":         {strings.Repeat("x", maxHeld-2) + "edge\nedge", "edge", []string{fmt.Sprint("1 ", maxLine, " true"), "2 4 false"}},
		"a long line with no match": {long + "\nend", "end", []string{"2 3 false"}},
		"a piece is not a line":     {"x" + long + "\nok", "^é|ok", []string{"2 2 false"}},
		"CRLF":                      {"a\r\n\r\nab\r\n", "^a?$", []string{"1 2 false", "2 1 false"}},
		"CRLF after a long line":    {long + "end\r\n", "end$", []string{fmt.Sprint("1 ", maxLine, " true")}},
		"a carriage return":         {"a\r\na\n", `\r$`, []string{"1 2 false"}},
		"a byte order mark":         {"\uFEFFa\nba\n", "(?m)^a", []string{"1 4 false"}},
		"binary":                    {"match\n\x00", "match", nil},
	} {
		store(t, view, "f", c.content)
		var got []string
		err := Grep(t.Context(), view, "/", GrepOptions{Pattern: c.pattern}, "", func(m Match) error {
			got = append(got, fmt.Sprint(m.Line, len(m.Text), m.Truncated))
			return nil
		})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestGrepSaysThatANamedFileIsBinary(t *testing.T) {
	view, _ := newView(t)
	store(t, view, "f", "match\n\x00")
	var got []Match
	err := Grep(t.Context(), view, "f", GrepOptions{Pattern: "match"}, "", func(m Match) error {
		got = append(got, m)
		return nil
	})
	if err != nil || len(got) != 1 || got[0].Error != errBinary.Error() {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestGrepFindsWhatEachLineWouldMatch(t *testing.T) {
	view, _ := newView(t)
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, of ...string) (s string) {
		for range 1 + random.IntN(most) {
			s += of[random.IntN(len(of))]
		}
		return s
	}
	var contents []string
	for i := range 2*batchFiles + 1 {
		contents = append(contents, some(30, "a", "A", "b", "k", "K", "\u212a", "S", "\u017f", "é", "É", "\xff", "\ufffd", "1", " ", "\r", "\n", "\n"))
		store(t, view, fmt.Sprintf("%03d", i), contents[i])
	}
	for range 600 {
		opts := GrepOptions{IgnoreCase: random.IntN(3) == 0, MaxPerFile: random.IntN(3), Pattern: some(5,
			"a", "A", "b", "k", "s", "é", "\ufffd", "1", "|", "*", "+", "?", "{0,2}", "{2}", "^", "$", ".", `\b`, `\d`, `\s`, `\n`,
			"(ab|k)", "(a|)", "[ab]", "[^a]", "[a\ufffd]", "[Kk]", "(?i:sé)")}
		re, err := opts.Regexp()
		if err != nil {
			continue
		}
		var got, want []Match
		for i, content := range contents {
			number, found := int64(0), 0
			for line := range strings.Lines(content) {
				number++
				if line = strings.TrimSuffix(line, "\n"); re.MatchString(line) && (opts.MaxPerFile == 0 || found < opts.MaxPerFile) {
					found++
					want = append(want, Match{Path: rawtext.String(fmt.Sprintf("/%03d", i)), Line: number, Text: rawtext.String(line)})
				}
			}
		}
		err = Grep(t.Context(), view, "/", opts, "", func(m Match) error {
			got = append(got, m)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%+v: %d matches (%v), want %d", opts, len(got), err, len(want))
		}
	}

	full := errors.New("full")
	if err := Grep(t.Context(), view, "/", GrepOptions{}, "", func(Match) error { return full }); !errors.Is(err, full) {
		t.Errorf("a search whose reader stops: %v", err)
	}
}

func TestTypicalPatternsHaveNeedles(t *testing.T) {
	for pattern, want := range map[string]string{
		`func \w+Handler\(`: "Handler(", `^\s*(TODO|FIXME)\b`: "TODO FIXME", `(?i)\bdeadline`: "deadline deadline", `x[0-9]+`: "x", `a*|b`: "",
	} {
		var got []string
		for _, n := range needlesOf(regexp.MustCompile(pattern)) {
			got = append(got, string(n.text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %s", pattern, got, want)
		}
	}
}
