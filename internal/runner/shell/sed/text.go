package sed

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// text reads the lines of a, i or c.
func (p *parser) text() (string, error) {
	if p.skip(spaces); p.at == len(p.source) {
		return "", errors.New("expected \\ after `a', `c' or `i'")
	}
	if p.take('\\') {
		if p.take('\n'); p.at == len(p.source) {
			return "", nil
		}
	}
	start := p.at
	for p.peek() != '\n' {
		if p.next() == '\\' {
			p.next()
		}
	}
	return unescape(p.source[start:p.at], dropBackslash) + "\n", nil
}

// pair reads the two parts of s or y.
func (p *parser) pair(isPattern bool) (first, second string, ok bool) {
	delimiter := p.next()
	if first, ok = p.delimited(delimiter, isPattern); ok {
		second, ok = p.delimited(delimiter, false)
	}
	return first, second, ok
}

// delimited reads up to a delimiter, and takes the backslash off one that has it.
func (p *parser) delimited(delimiter byte, isPattern bool) (text string, ok bool) {
	var out []byte
	for p.peek() != '\n' {
		switch char := p.next(); {
		case char == delimiter:
			return string(out), true
		case char == '[' && isPattern:
			out = append(append(out, char), p.bracket()...)
		case char != '\\':
			out = append(out, char)
		case p.peek() == '\n' || p.peek() == delimiter && (isPattern || delimiter != '&'):
			out = append(out, p.next())
		default:
			out = append(out, char, p.next())
		}
	}
	return "", false
}

// bracket reads the rest of a bracket expression, in which a delimiter is like any other character.
func (p *parser) bracket() string {
	start := p.at
	p.take('^')
	p.take(']')
	for p.peek() != '\n' && !p.take(']') {
		if p.next() == '[' && strings.IndexByte(":.=", p.peek()) >= 0 {
			if length := strings.Index(p.source[p.at+1:], string(p.peek())+"]"); length >= 0 {
				p.at += length + len("::]")
			}
		}
	}
	return p.source[start:p.at]
}

const (
	keepBackslash = `\`
	dropBackslash = ""
)

// unescape replaces the escapes that stand for a byte. In any other, it puts backslash for the backslash.
func unescape(text, backslash string) string {
	var out strings.Builder
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		if out.WriteString(plain); rest == "" {
			return out.String()
		}
		b, size := escapedByte(rest)
		if size == 0 {
			out.WriteString(backslash)
			b, size = rest[0], 1
		}
		out.WriteByte(b)
		text = rest[size:]
	}
}

// escapedByte reads what follows a backslash. The size is 0 if that does not stand for a byte.
func escapedByte(text string) (b byte, size int) {
	switch kind := text[0]; kind {
	case 'a', 'f', 'n', 'r', 't', 'v':
		return "\a\f\n\r\t\v"[strings.IndexByte("afnrtv", kind)], 1
	case 'c':
		if len(text) > 1 {
			return byte(unicode.ToUpper(rune(text[1]))) ^ 0x40, 2
		}
	case 'd':
		return numberedByte(text, 10, 3)
	case 'o':
		return numberedByte(text, 8, 3)
	case 'x':
		return numberedByte(text, 16, 2)
	}
	return 0, 0
}

// numberedByte reads a letter and at most width digits. Without any, the letter stands for itself.
func numberedByte(text string, base, width int) (b byte, size int) {
	for size = min(1+width, len(text)); size > 1; size-- {
		if n, err := strconv.ParseUint(text[1:size], base, 16); err == nil {
			return byte(n), size
		}
	}
	return text[0], 1
}

// charSize measures the first character of a text that is not empty.
func (o *options) charSize(text []byte) int {
	if o.bytes {
		return 1
	}
	_, size := utf8.DecodeRune(text)
	return size
}
