package sed

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A command is one step of a script.
type command struct {
	selector
	name byte
	// text is what a, i or c prints, or a label, or the name of a file.
	text string
	// number is the status of q or the width of l, and -1 if none was given.
	number int
	// target is the index of a branch's label, or of a block's end.
	target       int
	substitution *substitution
	mapping      map[string]string
}

type parser struct {
	options
	source   string
	at       int
	commands []*command
	// blocks are those not yet closed.
	blocks []*command
}

// parse reads a script, which is given in parts.
func parse(sources []string, o options) ([]*command, error) {
	p := &parser{options: o, source: strings.Join(sources, "\n")}
	for p.skip(spaces + "\n;"); p.at < len(p.source); p.skip(spaces + "\n;") {
		if err := p.command(); err != nil {
			part := 0
			for ; p.at > len(sources[part])+1; part++ {
				p.at -= len(sources[part]) + 1
			}
			return nil, fmt.Errorf("-e expression #%d, char %d: %w", part+1, min(p.at, len(sources[part])), err)
		}
	}
	if len(p.blocks) > 0 {
		return nil, errors.New("-e expression #1, char 0: unmatched `{'")
	}
	return p.commands, nil
}

func resolveLabels(commands []*command) error {
	labels := map[string]int{"": len(commands)}
	for i, c := range commands {
		if c.name == ':' {
			labels[c.text] = i
		}
	}
	for _, c := range commands {
		if c.name == 'b' || c.name == 't' || c.name == 'T' {
			var found bool
			if c.target, found = labels[c.text]; !found {
				return fmt.Errorf("can't find label for jump to `%s'", c.text)
			}
		}
	}
	return nil
}

const (
	spaces = " \t\r\v\f"
	digits = "0123456789"
)

// peek gives a newline at the end of the script, as next does.
func (p *parser) peek() byte {
	if p.at == len(p.source) {
		return '\n'
	}
	return p.source[p.at]
}

func (p *parser) next() byte {
	char := p.peek()
	p.at = min(p.at+1, len(p.source))
	return char
}

func (p *parser) take(char byte) bool {
	found := p.at < len(p.source) && p.source[p.at] == char
	if found {
		p.at++
	}
	return found
}

func (p *parser) skip(chars string) string {
	start := p.at
	p.at = len(p.source) - len(strings.TrimLeft(p.source[start:], chars))
	return p.source[start:p.at]
}

// word skips spaces, and reads up to one of the characters that end it.
func (p *parser) word(ends string) string {
	p.skip(spaces)
	start := p.at
	for p.peek() != '\n' && strings.IndexByte(ends, p.peek()) < 0 {
		p.at++
	}
	return p.source[start:p.at]
}

// number gives -1 if there is none.
func (p *parser) number() int {
	p.skip(spaces)
	text := p.skip(digits)
	if text == "" {
		return -1
	}
	n, _ := strconv.ParseInt(text, 10, 62) // too large a number becomes the largest
	return int(n)
}

func (p *parser) command() (err error) {
	c := &command{number: -1}
	if c.selector, err = p.selector(); err != nil {
		return err
	}
	c.name = p.next()
	if first := c.first; first != nil && first.kind == lineNumber && first.n == 0 {
		if c.last == nil && c.name != 'r' || c.last != nil && c.last.kind != matching {
			return errors.New("invalid usage of line address 0")
		}
	}
	switch {
	case c.first != nil && strings.IndexByte(":}#", c.name) >= 0:
		return fmt.Errorf("%c doesn't want any addresses", c.name)
	case c.last != nil && (c.name == 'q' || c.name == 'Q'):
		return errors.New("command only uses one address")
	}
	p.commands = append(p.commands, c)
	return p.arguments(c)
}

func (p *parser) arguments(c *command) (err error) {
	switch c.name {
	case '#':
		p.word("")
	case '{':
		p.blocks = append(p.blocks, c)
	case '}':
		last := len(p.blocks) - 1
		if last < 0 {
			return errors.New("unexpected `}'")
		}
		p.blocks[last].target, p.blocks = len(p.commands)-1, p.blocks[:last]
		return p.endOfCommand()
	case ':', 'b', 't', 'T', 'v':
		if c.text = p.word(spaces + ";}#"); c.text == "" && c.name == ':' {
			return errors.New(`":" lacks a label`)
		}
	case 'a', 'i', 'c':
		c.text, err = p.text()
	case 'r', 'R', 'w', 'W':
		c.text, err = p.fileName()
	case 's':
		return p.substitution(c)
	case 'y':
		return p.transliteration(c)
	case 'q', 'Q', 'l':
		c.number = p.number()
		return p.endOfCommand()
	case '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
		return p.endOfCommand()
	case 'e':
		return program.Unsupported("sed's command e")
	case '!':
		return errors.New("multiple `!'s")
	case '\n':
		return errors.New("missing command")
	default:
		return fmt.Errorf("unknown command: `%s'", p.source[p.at-1:p.at])
	}
	return err
}

func (p *parser) atEndOfCommand() bool {
	p.skip(spaces)
	return strings.IndexByte("\n;}#", p.peek()) >= 0
}

func (p *parser) endOfCommand() error {
	if p.atEndOfCommand() {
		return nil
	}
	p.next()
	return errors.New("extra characters after command")
}

func (p *parser) fileName() (string, error) {
	if name := p.word(""); name != "" {
		return name, nil
	}
	return "", errors.New("missing filename in r/R/w/W commands")
}

func (p *parser) transliteration(c *command) error {
	from, to, ok := p.pair(false)
	if !ok {
		return errors.New("unterminated `y' command")
	}
	sources, targets := p.characters(unescape(from, dropBackslash)), p.characters(unescape(to, dropBackslash))
	if len(sources) != len(targets) {
		return errors.New("strings for `y' command are different lengths")
	}
	c.mapping = map[string]string{}
	for i, source := range sources {
		if _, mapped := c.mapping[source]; !mapped {
			c.mapping[source] = targets[i]
		}
	}
	return p.endOfCommand()
}

func (p *parser) characters(text string) (chars []string) {
	for rest := []byte(text); len(rest) > 0; {
		size := p.charSize(rest)
		chars, rest = append(chars, string(rest[:size])), rest[size:]
	}
	return chars
}
