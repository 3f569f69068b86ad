package code

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/durafs/durafs/internal/expect"
)

// drawn writes a line with its changed words in brackets.
func drawn(line *Line) string {
	if line == nil {
		return "-"
	}
	var text strings.Builder
	for _, s := range line.Spans {
		if s.Changed {
			s.Text = "[" + s.Text + "]"
		}
		text.WriteString(s.Text)
	}
	return fmt.Sprintf("%d,%d %s", line.Old, line.New, text.String())
}

func TestRowsPairLinesAndMarkWords(t *testing.T) {
	for _, c := range []struct{ name, hunk, want string }{
		{"a word", "@@ -3,2 +7,2 @@\n same\n-the old way\n+the new way\n", "3,7 same | 3,7 same; 4,0 the [old] way | 0,8 the [new] way"},
		{"more added than removed", "@@ -1 +1,2 @@\n-one cat\n+one dog\n+two\n", "1,0 one [cat] | 0,1 one [dog]; - | 0,2 two"},
		{"more removed than added", "@@ -1,3 +1,2 @@\n-a\n-b\n same\n+c\n", "1,0 a | -; 2,0 b | -; 3,1 same | 3,1 same; - | 0,2 c"},
		{"a line put before the changed one", "@@ -1 +1,2 @@\n-one cat\n+\n+one dog\n", "1,0 one [cat] | 0,1 ; - | 0,2 one [dog]"},
		{"nothing in common", "@@ -1 +1 @@\n-left\n+right\n", "1,0 left | 0,1 right"},
		{"only the line's end", "@@ -1 +1 @@\n-text\n+text\r\n", `1,0 text | 0,1 text[\r]`},
		{"controls and stray bytes", "@@ -0,0 +1 @@\n+a\u202eb\x1b\xff\n", `- | 0,1 a\u202eb\x1b\xff`},
	} {
		hunks, err := Hunks("f.txt", "diff --git a/f.txt b/f.txt\n--- a/f.txt\n+++ b/f.txt\n"+c.hunk)
		expect.OK(t, err)
		var rows []string
		for _, row := range hunks[0].Rows {
			rows = append(rows, drawn(row.Left)+" | "+drawn(row.Right))
		}
		expect.Equal(t, c.name, strings.Join(rows, "; "), c.want)
	}
}

func TestColoursKeepTheText(t *testing.T) {
	lines := []string{"/* two", "lines */ func f() {", "", `	return "x"`}
	painted := NewPainter("/src/a.go").Lines(lines)
	for i, line := range lines {
		expect.Equal(t, "the text", textOf(painted[i]), line)
	}
	expect.Equal(t, "a comment's second line", painted[1][0], Span{Text: "lines */", Class: "c"})
	expect.Equal(t, "a keyword", painted[1][2], Span{Text: "func", Class: "k"})
}

// heldUp is a lexer on a machine that is busy with other work.
type heldUp struct{ chroma.Lexer }

func (l heldUp) Tokenise(opts *chroma.TokeniseOptions, text string) (chroma.Iterator, error) {
	next, err := l.Lexer.Tokenise(opts, text)
	wait := sync.OnceFunc(func() { time.Sleep(colouringTime) })
	return func() chroma.Token {
		wait()
		return next()
	}, err
}

func TestWaitingCostsNoColours(t *testing.T) {
	p := NewPainter("a.go")
	p.lexer = heldUp{p.lexer}
	expect.Equal(t, "the second line", p.Lines([]string{"// one", "func"})[1][0], Span{Text: "func", Class: "k"})
}

func TestAVeryLongLineIsCut(t *testing.T) {
	spans := NewPainter("min.js").Lines([]string{"x" + strings.Repeat("é", maxLine)})[0]
	expect.Equal(t, "the text", textOf(spans), "x"+strings.Repeat("é", maxLine/2-1)+"… the line goes on")
}
