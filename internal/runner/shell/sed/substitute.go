package sed

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A substitution is the arguments of s.
type substitution struct {
	pattern     *regex.Regexp
	replacement []piece
	// occurrence is the first match to replace, from 1, or 0 if none was given.
	occurrence    int
	global, print bool
}

// A piece of a replacement is a text, or a group of the match, or a change of case.
type piece struct {
	text []byte
	// group is -1 for none.
	group int
	// conversion is one of U, L, E, u and l, or 0.
	conversion byte
}

func (p *parser) substitution(c *command) error {
	pattern, replacement, ok := p.pair(true)
	if !ok {
		return errors.New("unterminated `s' command")
	}
	s := &substitution{replacement: parseReplacement(replacement)}
	c.substitution = s
	flags, err := p.substitutionFlags(c)
	if err != nil {
		return err
	}
	if s.pattern, err = p.compile(pattern, flags); err != nil {
		return err
	}
	for _, part := range s.replacement {
		if s.pattern != nil && part.group > s.pattern.NumSubexp() {
			return fmt.Errorf("invalid reference \\%d on `s' command's RHS", part.group)
		}
	}
	return nil
}

func (p *parser) substitutionFlags(c *command) (flags regex.Options, err error) {
	for s := c.substitution; err == nil && !p.atEndOfCommand(); {
		if n := p.number(); n == 0 {
			return flags, errors.New("number option to `s' command may not be zero")
		} else if n > 0 {
			if s.occurrence > 0 {
				return flags, errors.New("multiple number options to `s' command")
			}
			s.occurrence = n
			continue
		}
		switch flag := p.next(); {
		case flag == 'g' && s.global, flag == 'p' && s.print:
			err = fmt.Errorf("multiple `%c' options to `s' command", flag)
		case flag == 'g':
			s.global = true
		case flag == 'p':
			s.print = true
		case flag == 'i' || flag == 'I':
			flags.IgnoreCase = true
		case flag == 'm' || flag == 'M':
			flags.Multiline = true
		case flag == 'w':
			c.text, err = p.fileName()
		case flag == 'e':
			err = program.Unsupported("the flag e of sed's command s")
		default:
			err = errors.New("unknown option to `s'")
		}
	}
	return flags, err
}

func parseReplacement(text string) (pieces []piece) {
	literal := func(b byte) {
		if len(pieces) == 0 || pieces[len(pieces)-1].text == nil {
			pieces = append(pieces, piece{group: -1})
		}
		last := &pieces[len(pieces)-1]
		last.text = append(last.text, b)
	}
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '&':
			pieces = append(pieces, piece{group: 0})
			continue
		case text[i] != '\\' || i+1 == len(text):
			literal(text[i])
			continue
		}
		i++
		switch b, size := escapedByte(text[i:]); {
		case size > 0:
			literal(b)
			i += size - 1
		case '0' <= text[i] && text[i] <= '9':
			pieces = append(pieces, piece{group: int(text[i] - '0')})
		case strings.IndexByte("ULEul", text[i]) >= 0:
			pieces = append(pieces, piece{group: -1, conversion: text[i]})
		default:
			literal(text[i])
		}
	}
	return pieces
}

func (e *editor) substitute(c *command) {
	s, text := c.substitution, e.space.text
	pattern := e.use(s.pattern)
	if pattern == nil {
		return
	}
	out, end, count, changed := e.spare[:0], 0, 0, false
	for match := range pattern.All(text) {
		if count++; count < s.occurrence {
			continue
		}
		out = e.expand(append(out, text[end:match[0]]...), s.replacement, match)
		end, changed = match[1], true
		if !s.global {
			break
		}
	}
	if !changed {
		return
	}
	out = append(out, text[end:]...)
	e.space.text, e.spare, e.substituted = out, text, true
	if s.print {
		e.out.line(e.space)
	}
	if c.text != "" {
		e.written[c.text].line(e.space)
	}
}

// expand appends the replacement for a match.
func (e *editor) expand(out []byte, replacement []piece, match []int) []byte {
	var lasting, once byte
	for _, part := range replacement {
		text := part.text
		switch at := 2 * part.group; {
		case part.conversion == 'u' || part.conversion == 'l':
			once = part.conversion
		case part.conversion != 0:
			lasting, once = part.conversion, 0
		case at >= 0 && at < len(match) && match[at] >= 0:
			text = e.space.text[match[at]:match[at+1]]
		}
		if once != 0 && len(text) > 0 {
			size := e.charSize(text)
			out, text, once = e.appendInCase(out, text[:size], once), text[size:], 0
		}
		out = e.appendInCase(out, text, lasting)
	}
	return out
}

func (e *editor) appendInCase(out, text []byte, conversion byte) []byte {
	convert := unicode.ToUpper
	switch conversion {
	case 0, 'E':
		return append(out, text...)
	case 'L', 'l':
		convert = unicode.ToLower
	}
	for len(text) > 0 {
		size := e.charSize(text)
		if char, _ := utf8.DecodeRune(text[:size]); char == utf8.RuneError {
			out = append(out, text[:size]...)
		} else {
			out = utf8.AppendRune(out, convert(char))
		}
		text = text[size:]
	}
	return out
}

func (e *editor) transliterate(mapping map[string]string) {
	out := e.spare[:0]
	for text := e.space.text; len(text) > 0; {
		size := e.charSize(text)
		if to, mapped := mapping[string(text[:size])]; mapped {
			out = append(out, to...)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	e.space.text, e.spare = out, e.space.text
}
