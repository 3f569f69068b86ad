package awk

import (
	"fmt"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// The kind of an operator or a keyword is its text. These are the other kinds.
const (
	endToken    = "end of program"
	numberToken = "<number>"
	stringToken = "<string>"
	nameToken   = "<name>"
	// callToken is a name that touches an opening parenthesis.
	callToken = "<call>"
)

const (
	keywords  = " BEGIN END BEGINFILE ENDFILE function func if else while for do break continue next nextfile exit return delete in getline print printf switch case default "
	operators = " **= ** += -= *= /= %= ^= == <= >= != !~ ++ -- && || |& >> { } ( ) [ ] ; , + - * / % ^ ! > < | ? : ~ $ = @ \n "
	digits    = "0123456789"
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

func isOneOf(word, list string) bool {
	return !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}

// A lexer stands on one token of a source.
type lexer struct {
	source
	in *interpreter
	// The token lies from start to end, on a line.
	start, end, line int
	kind, word       string
}

func (l *lexer) place() place { return place{l.name, l.line} }

func (l *lexer) fail(format string, args ...any) {
	panic(failure{exitSyntax, l.place().String() + fmt.Sprintf(format, args...)})
}

func (l *lexer) unexpected() {
	if l.kind == endToken || l.kind == "\n" {
		l.fail("syntax error: unexpected newline or end of string")
	}
	rest, _, _ := strings.Cut(l.text[l.start:], "\n")
	l.fail("syntax error at %.40q", rest)
}

func (l *lexer) refuse(what string) { l.fail("%v", program.Unsupported("%s in awk", what)) }

// advance moves to the next token, and returns the word of the one that it leaves.
func (l *lexer) advance() string {
	word := l.word
	if l.kind == "\n" {
		l.line++
	}
	l.skipSpace()
	l.start = l.end
	switch rest := l.text[l.start:]; {
	case rest == "":
		l.kind = endToken
	case rest[0] == '"':
		l.kind, l.word = stringToken, l.in.unescape(l.quoted('"'))
	case strings.IndexByte(letters, rest[0]) >= 0:
		l.identifier(rest)
	case rest[0] != '+' && rest[0] != '-' && decimalLength(rest) > 0:
		l.token(numberToken, max(decimalLength(rest), hexLength(rest)))
	default:
		l.operator(rest)
	}
	return word
}

func (l *lexer) token(kind string, length int) {
	l.end = l.start + length
	l.kind, l.word = kind, l.text[l.start:l.end]
}

func (l *lexer) skipSpace() {
	for {
		l.end += span(l.text[l.end:], " \t\r")
		rest := l.text[l.end:]
		line, _, ended := strings.Cut(rest[:min(3, len(rest))], "\n")
		switch {
		case ended && strings.TrimSuffix(line, "\r") == `\`:
			l.end += len(line) + 1
			l.line++
		case strings.HasPrefix(rest, "#"):
			comment, _, _ := strings.Cut(rest, "\n")
			l.end += len(comment)
		default:
			return
		}
	}
}

// span counts the bytes at the start of text that are among chars.
func span(text, chars string) int { return len(text) - len(strings.TrimLeft(text, chars)) }

// nameLength measures the name that text starts with. The only namespace is that of -i inplace.
func nameLength(text string) int {
	rest := strings.TrimPrefix(text, "inplace::")
	return len(text) - len(rest) + span(rest, letters+digits)
}

func (l *lexer) identifier(rest string) {
	length := nameLength(rest)
	switch word := rest[:length]; {
	case isOneOf(word, keywords):
		l.token(word, length)
	case strings.HasPrefix(rest[length:], "("):
		l.token(callToken, length)
	default:
		l.token(nameToken, length)
	}
}

func (l *lexer) operator(rest string) {
	length := min(3, len(rest))
	for length > 0 && !isOneOf(rest[:length], operators) {
		length--
	}
	switch l.token(strings.Replace(rest[:length], "**", "^", 1), length); l.kind {
	case "":
		l.unexpected()
	case "|&":
		l.refuse("|&")
	case "@":
		l.refuse(rest[:1+max(nameLength(rest[1:]), min(1, len(rest)-1))])
	}
}

// quoted reads a string or a pattern, from the delimiter at the token's start.
func (l *lexer) quoted(delimiter byte) string {
	// members is where those of the open bracket expression start, or 0.
	members := 0
	for i := l.start + 1; i < len(l.text) && l.text[i] != '\n'; i++ {
		switch rest := l.text[i:]; {
		case rest[0] == '\\':
			i++
		case rest[0] == delimiter && members == 0:
			l.end = i + 1
			text := l.text[l.start+1 : i]
			l.line += strings.Count(text, "\n")
			return text
		case delimiter == '"':
		case members == 0 && rest[0] == '[':
			members = i + 1 + min(1, span(rest[1:], "^"))
		case strings.HasPrefix(rest, "[:") && strings.HasPrefix(rest[2+span(rest[2:], letters):], ":]"):
			i += strings.IndexByte(rest, ']')
		case rest[0] == ']' && i > members:
			members = 0
		}
	}
	l.fail("unterminated string or pattern")
	return ""
}

func (l *lexer) accept(kind string) bool {
	found := l.kind == kind
	if found {
		l.advance()
	}
	return found
}

func (l *lexer) expect(kind string) string {
	if l.kind != kind {
		l.unexpected()
	}
	return l.advance()
}

// acceptAndGoOn accepts a token after which a line may be broken.
func (l *lexer) acceptAndGoOn(kind string) bool {
	found := l.accept(kind)
	if found {
		l.skipNewlines()
	}
	return found
}

func (l *lexer) skipNewlines() {
	for l.kind == "\n" {
		l.advance()
	}
}

func (l *lexer) skipTerminators() {
	for l.kind == "\n" || l.kind == ";" {
		l.advance()
	}
}

// unescape gives the value of a string in the program or on the command line.
func (in *interpreter) unescape(text string) string {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if !found || rest == "" {
			return out.String() + text
		}
		out.WriteString(plain)
		b, size := regex.Unescape(rest)
		if size == 0 {
			b, size = rest[0], 1
			if b != '\\' && b != '"' && b != '\n' && !in.warned[b] {
				in.warned[b] = true
				in.warn("escape sequence `\\%c' treated as plain `%[1]c'", b)
			}
		}
		if rest[0] != '\n' {
			out.WriteByte(b)
		}
		text = rest[size:]
	}
}
