package sed

import (
	"errors"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

type addressKind int

const (
	lineNumber   addressKind = iota // n
	stepping                        // n~step
	lastLine                        // $
	matching                        // /pattern/
	following                       // +n
	nextMultiple                    // ~n
)

type address struct {
	kind    addressKind
	n, step int
	// pattern is nil for the empty one, which stands for the last that was used.
	pattern *regex.Regexp
}

// A selector chooses the lines that a command runs on.
type selector struct {
	first, last *address
	negated     bool
	// active says that the range has begun, and ended that it has been through once.
	active, ended bool
	// endLine is where an active range of +n or ~n ends.
	endLine int
}

func (p *parser) selector() (s selector, err error) {
	if s.first, err = p.address(); err != nil {
		return s, err
	}
	if s.first != nil && s.first.kind >= following {
		return s, errors.New("invalid usage of +N or ~N as first address")
	}
	if p.skip(spaces); s.first != nil && p.take(',') {
		if s.last, err = p.address(); err != nil {
			return s, err
		}
		if s.last == nil {
			p.next()
			return s, errors.New("unexpected `,'")
		}
	}
	p.skip(spaces)
	s.negated = p.take('!')
	p.skip(spaces)
	return s, nil
}

// address gives nil if there is none.
func (p *parser) address() (*address, error) {
	switch n := p.number(); {
	case n >= 0:
		if p.skip(spaces); p.take('~') {
			if step := p.number(); step > 0 {
				return &address{kind: stepping, n: n, step: step}, nil
			}
		}
		return &address{kind: lineNumber, n: n}, nil
	case p.take('$'):
		return &address{kind: lastLine}, nil
	case p.take('+'):
		return &address{kind: following, n: max(p.number(), 0)}, nil
	case p.take('~'):
		return &address{kind: nextMultiple, n: max(p.number(), 0)}, nil
	case p.peek() == '/' || p.take('\\'):
		return p.patternAddress()
	}
	return nil, nil
}

func (p *parser) patternAddress() (*address, error) {
	source, ok := p.delimited(p.next(), true)
	if !ok {
		return nil, errors.New("unterminated address regex")
	}
	var flags regex.Options
	for _, flag := range p.skip(spaces + "IM") {
		flags.IgnoreCase = flags.IgnoreCase || flag == 'I'
		flags.Multiline = flags.Multiline || flag == 'M'
	}
	pattern, err := p.compile(source, flags)
	return &address{kind: matching, pattern: pattern}, err
}

func (p *parser) compile(source string, flags regex.Options) (*regex.Regexp, error) {
	switch {
	case source == "" && (flags.IgnoreCase || flags.Multiline):
		return nil, errors.New("cannot specify modifiers on empty regexp")
	case source == "":
		return nil, nil
	case flags.Multiline && p.nullData:
		return nil, program.Unsupported("sed's flag M with -z")
	case p.extended:
		flags.Syntax = regex.Extended
	}
	flags.Bytes, flags.Strict = p.bytes, true
	return regex.Compile(unescape(source, keepBackslash), flags)
}

// reset makes ready for the first line of an input. A range from line 0 has begun by then.
func (s *selector) reset() {
	s.active, s.ended = s.last != nil && s.startsAtZero(), false
}

func (s *selector) startsAtZero() bool {
	return s.first != nil && s.first.kind == lineNumber && s.first.n == 0
}

func (e *editor) selects(s *selector) bool {
	switch {
	case s.first == nil:
		return !s.negated
	case s.last == nil && s.startsAtZero(): // 0r
		return (e.line == 1) != s.negated
	case s.last == nil:
		return e.matches(s.first) != s.negated
	}
	return e.inRange(s) != s.negated
}

func (e *editor) inRange(s *selector) bool {
	begins := !s.active
	if begins {
		if !e.beginsRange(s) {
			return false
		}
		s.active, s.endLine = true, e.line+s.last.n
		if s.last.kind == nextMultiple && s.last.n > 0 {
			s.endLine -= e.line % s.last.n
		}
	}
	var ends bool
	switch s.last.kind {
	case lineNumber:
		ends = e.line >= s.last.n
	case following, nextMultiple:
		ends = e.line >= s.endLine
	case matching:
		ends = !begins && e.matches(s.last)
	default:
		ends = e.matches(s.last)
	}
	s.active, s.ended = !ends, s.ended || ends
	return s.last.kind != lineNumber || e.line <= s.last.n || begins && e.matches(s.first)
}

// beginsRange begins a range late if the script did not come to it on its first line.
func (e *editor) beginsRange(s *selector) bool {
	if s.first.kind == lineNumber {
		return !s.ended && e.line >= s.first.n
	}
	return e.matches(s.first)
}

func (e *editor) matches(a *address) bool {
	switch a.kind {
	case lineNumber:
		return e.line == a.n
	case stepping:
		return e.line >= a.n && (e.line-a.n)%a.step == 0
	case lastLine:
		return e.atLastLine()
	}
	pattern := e.use(a.pattern)
	return pattern != nil && pattern.Match(e.space.text)
}

// use returns the pattern that is meant, or fails the run and returns nil.
func (e *editor) use(pattern *regex.Regexp) *regex.Regexp {
	if pattern != nil {
		e.lastPattern = pattern
	} else if e.lastPattern == nil {
		e.fail(exitUsage, "-e expression #1, char 0: no previous regular expression")
	}
	return e.lastPattern
}
