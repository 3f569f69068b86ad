package filetools

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
)

// surroundings passes on a text's matches with the lines around them, each line once. It reads the
// text a second time, behind the search. So a text with no match costs nothing, and no line is held.
type surroundings struct {
	open          func() io.Reader
	before, after int64
	emit          func(Match) error

	lines *bufio.Reader // nil before the first match
	read  int64         // the number of the last line that it has given
	owed  int64         // the number of the last line that is to follow a match
}

// match takes the matches in order.
func (s *surroundings) match(m Match) error {
	if s.before == 0 && s.after == 0 {
		return s.emit(m)
	}
	if s.lines == nil {
		s.lines = bufio.NewReaderSize(s.open(), maxLine)
	}
	for s.read < m.Line {
		next := s.read + 1
		if err := s.pass(next < m.Line && (next <= s.owed || next >= m.Line-s.before)); err != nil {
			return err
		}
	}
	s.owed = m.Line + min(s.after, math.MaxInt64-m.Line)
	return s.emit(m)
}

// finish passes on the lines that follow the last match.
func (s *surroundings) finish() error {
	for s.read < s.owed {
		if _, err := s.lines.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if err := s.pass(true); err != nil {
			return err
		}
	}
	return nil
}

// pass consumes a line, and emits it if it is wanted.
func (s *surroundings) pass(wanted bool) error {
	s.read++
	line := restOfLine{lines: s.lines}
	var start []byte
	if wanted {
		start, _ = io.ReadAll(io.LimitReader(&line, maxLine+1)) // line.err has the outcome
	}
	_, _ = io.Copy(io.Discard, &line)
	switch {
	case !errors.Is(line.err, io.EOF):
		return line.err
	case bytes.IndexByte(start, 0) >= 0:
		return errBinary
	case !wanted:
		return nil
	}
	m := matchOf(s.read, start)
	m.Context = true
	return s.emit(m)
}
