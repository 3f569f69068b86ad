package code

import (
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/rawtext"
)

const (
	// maxLine is how many bytes of a line are shown.
	maxLine = 2000
	// colouringTime bounds the work on one file, since some texts make a lexer backtrack. The rest is then plain.
	// It is CPU time, so that a page looks the same however busy the agents keep the machine.
	colouringTime = 500 * time.Millisecond

	classCut = "cut"
	// classReturn is that of a carriage return at a line's end, which shows only where it is a change.
	classReturn = "cr"
)

// Painter colours the text of one file.
type Painter struct {
	lexer chroma.Lexer // nil for plain text
	spent time.Duration
}

// NewPainter chooses the language by the file's name.
func NewPainter(file string) *Painter {
	return &Painter{lexer: lexers.Match(path.Base(file))}
}

// Lines returns the spans of lines that follow each other, and have no newline. Whatever would be invisible
// or reorder the text is spelled out, and a very long line is cut.
func (p *Painter) Lines(lines []string) [][]Span {
	shown, ends := make([]string, len(lines)), make([][]Span, len(lines))
	for i, line := range lines {
		if len(line) > maxLine {
			line, ends[i] = strings.ToValidUTF8(line[:maxLine], ""), []Span{{Text: "… the line goes on", Class: classCut}}
		} else if rest, ok := strings.CutSuffix(line, "\r"); ok {
			line, ends[i] = rest, []Span{{Text: `\r`, Class: classReturn}}
		}
		shown[i] = rawtext.Line(line)
	}
	painted := p.paint(shown)
	for i, line := range shown {
		if textOf(painted[i]) != line { // colours never come before the truth
			painted[i] = []Span{{Text: line}}
		}
		painted[i] = append(painted[i], ends[i]...)
	}
	return painted
}

// paint may stop early.
func (p *Painter) paint(lines []string) [][]Span {
	painted := make([][]Span, len(lines))
	if p.lexer == nil {
		return painted
	}
	next, err := p.lexer.Tokenise(nil, strings.Join(lines, "\n")+"\n")
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := threadTime() - p.spent
	for at := 0; err == nil && p.spent < colouringTime; p.spent = threadTime() - began {
		token := next()
		if token == chroma.EOF {
			break
		}
		for i, piece := range strings.Split(token.Value, "\n") {
			if i > 0 {
				at++
			}
			if piece != "" && at < len(lines) {
				painted[at] = appendSpan(painted[at], Span{Text: piece, Class: classOf(token.Type)})
			}
		}
	}
	return painted
}

// threadTime is the CPU time that this thread has had.
func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // Linux and macOS both have this clock
	return time.Duration(t.Nano())
}

// appendSpan joins a span with the last one, if they look alike.
func appendSpan(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].Class == s.Class && spans[last].Changed == s.Changed {
		spans[last].Text += s.Text
		return spans
	}
	return append(spans, s)
}

func textOf(spans []Span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.Text)
	}
	return text.String()
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Comment):
		return "c"
	case t == chroma.KeywordType, t == chroma.NameClass, t == chroma.NameBuiltin, t == chroma.NameTag:
		return "t"
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "k"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InCategory(chroma.Literal), t == chroma.NameConstant, t == chroma.NameAttribute:
		return "n"
	case t == chroma.NameFunction, t == chroma.NameDecorator:
		return "f"
	default:
		return ""
	}
}
