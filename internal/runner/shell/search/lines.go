package search

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A line is one of a file or, where a match spans several, all of those.
type line struct {
	// text is without the byte that ends it, and ended says whether there was one. It lasts until the next is read.
	text  []byte
	ended bool
	// number counts from 1, and offset from 0.
	number, offset int
	matched        bool
	// matches may be nil until they are asked for.
	matches [][]int
}

// A binaryPolicy says what becomes of a file with a NUL in it.
type binaryPolicy int

const (
	// binaryHidden searches on, with each NUL as the end of a line, but prints no more lines.
	binaryHidden binaryPolicy = iota
	// binaryUnsplit is the same, but that a NUL ends no line.
	binaryUnsplit
	binarySkipped
	binaryAsText
)

// A source is a file that is being searched. It notices a NUL as soon as the block that has it is read.
type source struct {
	in     io.Reader
	binary binaryPolicy
	// decodes is set until the first read, if a byte order mark is to choose the encoding.
	decodes bool
	size    int
	// firstNUL is an offset, or -1.
	firstNUL int
	err      error
}

func (s *source) isBinary() bool { return s.firstNUL >= 0 }

func (s *source) Read(block []byte) (int, error) {
	n, err := s.in.Read(block)
	if s.decodes {
		s.decodes = false
		if rest, ok := bytes.CutPrefix(block[:n], []byte("\uFEFF")); ok {
			n = copy(block, rest)
		} else if bytes.HasPrefix(block[:n], []byte("\xff\xfe")) || bytes.HasPrefix(block[:n], []byte("\xfe\xff")) {
			whole := io.MultiReader(bytes.NewReader(slices.Clone(block[:n])), s.in)
			s.in = transform.NewReader(whole, unicode.BOMOverride(transform.Nop))
			return s.Read(block)
		}
	}
	if at := bytes.IndexByte(block[:n], 0); at >= 0 && s.binary != binaryAsText {
		if !s.isBinary() {
			s.firstNUL = s.size + at
		}
		if s.binary == binarySkipped {
			return 0, errSkipped
		}
		for i, b := range block[:n] {
			if b == 0 && s.binary == binaryHidden {
				block[i] = '\n'
			}
		}
	}
	s.size += n
	return n, err
}

var errSkipped = errors.New("the file is binary")

// end keeps the error that ended the reading, if it is a failure.
func (s *source) end(err error) {
	if !errors.Is(err, io.EOF) && !errors.Is(err, errSkipped) {
		s.err = err
	}
}

// lines yields each line as soon as it has come.
func (e *engine) lines(s *source) iter.Seq[*line] {
	if e.reader == nil {
		e.reader = bufio.NewReaderSize(nil, 64<<10)
	}
	e.reader.Reset(s)
	if e.multiline {
		return e.spans(s)
	}
	return func(yield func(*line) bool) {
		var l line
		for number, offset := 1, 0; ; number++ {
			text, err := readLine(e.reader, e.eol)
			if s.end(err); len(text) == 0 || err != nil && !errors.Is(err, io.EOF) {
				return
			}
			l = line{number: number, offset: offset}
			l.text, l.ended = bytes.CutSuffix(text, []byte{e.eol})
			l.matched = e.pattern.match(l.text)
			if offset += len(text); !yield(&l) || err != nil {
				return
			}
		}
	}
}

// readLine copies only a line that is longer than the reader's buffer.
func readLine(r *bufio.Reader, eol byte) ([]byte, error) {
	text, err := r.ReadSlice(eol)
	if !errors.Is(err, bufio.ErrBufferFull) {
		return text, err
	}
	text = slices.Clone(text)
	rest, err := r.ReadBytes(eol)
	return append(text, rest...), err
}

// spans is lines, for a pattern that is matched against the whole file.
func (e *engine) spans(s *source) iter.Seq[*line] {
	return func(yield func(*line) bool) {
		data, err := io.ReadAll(e.reader)
		if s.end(err); err != nil {
			return
		}
		matches := slices.Collect(e.pattern.all(data))
		for number, start := 1, 0; start < len(data); {
			l := &line{number: number, offset: start}
			end := e.lineEnd(data, start)
			for ; len(matches) > 0 && matches[0][0] <= end; matches = matches[1:] {
				if last := matches[0][1] - 1; last > end {
					end = e.lineEnd(data, last)
				}
				l.matches = append(l.matches, shifted(matches[0], -start))
			}
			l.text, l.ended, l.matched = data[start:end], end < len(data), len(l.matches) > 0
			if !yield(l) {
				return
			}
			number, start = number+1+bytes.Count(data[start:end], []byte{e.eol}), end+1
		}
	}
}

func (e *engine) lineEnd(data []byte, from int) int {
	if i := bytes.IndexByte(data[from:], e.eol); i >= 0 {
		return from + i
	}
	return len(data)
}

func shifted(match []int, by int) []int {
	for i, at := range match {
		if at >= 0 {
			match[i] += by
		}
	}
	return match
}

// matchesIn finds all that match in a line. One may take in the byte that ends it.
func (e *engine) matchesIn(l *line) [][]int {
	if l.matched && l.matches == nil {
		l.matches = slices.Collect(e.pattern.all(l.text))
	}
	return l.matches
}
