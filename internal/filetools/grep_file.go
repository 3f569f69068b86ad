package filetools

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/durafs/durafs/internal/bom"
	"github.com/durafs/durafs/internal/rawtext"
)

// maxHeld is how long a line may be to be searched for needles first.
const maxHeld = 2 << 20

// fileSearch searches one file at a time, in blocks of whole lines.
type fileSearch struct {
	re      *regexp.Regexp
	needles needles
	opts    GrepOptions
	buffer  *bufio.Reader
	number  int64 // of the line at the start of the buffer
}

func newFileSearch(re *regexp.Regexp, n needles, opts GrepOptions) *fileSearch {
	return &fileSearch{re: re, needles: slices.Clone(n), opts: opts, buffer: bufio.NewReaderSize(nil, copyBuffer)}
}

var errEnough = errors.New("the file has had its matches")

// search emits a file's matches and the lines around them. Each call of open gives the file from its start.
func (s *fileSearch) search(open func() io.Reader, emit func(Match) error) error {
	around := surroundings{open: open, before: int64(s.opts.Before), after: int64(s.opts.After), emit: emit}
	count := 0
	found := func(m Match) error {
		err := around.match(m)
		if count++; err == nil && count == s.opts.MaxPerFile {
			return errEnough
		}
		return err
	}
	err := s.run(open(), found)
	if wide, is := errors.AsType[wideError](err); is {
		around.open = func() io.Reader { return wide.NewDecoder().Reader(open()) }
		err = s.run(around.open(), found)
	}
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return around.finish()
}

// run passes each match to found, until that fails.
func (s *fileSearch) run(file io.Reader, found func(Match) error) error {
	s.buffer.Reset(&textReader{file: file})
	for s.number = 1; ; {
		block, err := s.buffer.Peek(copyBuffer)
		if errors.Is(err, io.EOF) {
			return s.searchBlock(block, found)
		} else if err != nil {
			return err
		}
		block = block[:bytes.LastIndexByte(block, '\n')+1]
		if len(block) == 0 {
			err = s.searchLongLine(found)
			s.number++
		} else {
			err = s.searchBlock(block, found)
			s.number += int64(bytes.Count(block, []byte("\n")))
			_, _ = s.buffer.Discard(len(block)) // they are in the buffer
		}
		if err != nil {
			return err
		}
	}
}

// searchBlock gives the slow regular expression only the lines that have a needle.
func (s *fileSearch) searchBlock(block []byte, found func(Match) error) error {
	s.needles.reset()
	number, counted := s.number, 0
	for from := 0; from < len(block); {
		at := s.needles.next(block, from)
		if at == len(block) {
			break
		}
		start := from + bytes.LastIndexByte(block[from:at], '\n') + 1
		line, _, _ := bytes.Cut(block[start:], []byte("\n"))
		from = start + len(line) + 1
		if !s.re.Match(line) {
			continue
		}
		number, counted = number+int64(bytes.Count(block[counted:start], []byte("\n"))), start
		match := matchOf(number, line)
		if match.Truncated {
			match.Column = columnOf(s.re.FindIndex(line))
		}
		if err := found(match); err != nil {
			return err
		}
	}
	return nil
}

// searchLongLine consumes a line that is longer than the buffer.
func (s *fileSearch) searchLongLine(found func(Match) error) error {
	head, _ := s.buffer.Peek(copyBuffer) // it is in the buffer
	match := matchOf(s.number, head)
	line := &restOfLine{lines: s.buffer}
	held, _ := io.ReadAll(io.LimitReader(line, maxHeld)) // line.err has the outcome
	s.needles.reset()
	if len(held) == maxHeld || s.needles.next(held, 0) < len(held) {
		match.Column = columnOf(s.re.FindReaderIndex(bufio.NewReader(io.MultiReader(bytes.NewReader(held), line))))
	}
	_, _ = io.Copy(io.Discard, line)
	switch {
	case !errors.Is(line.err, io.EOF):
		return line.err
	case match.Column > 0:
		return found(match)
	}
	return nil
}

// columnOf is 0 for no match.
func columnOf(span []int) int64 {
	if span == nil {
		return 0
	}
	return int64(span[0]) + 1
}

func matchOf(number int64, line []byte) Match {
	if len(line) > maxLine {
		return Match{Line: number, Text: rawtext.String(trimPartialRune(line[:maxLine])), Truncated: true}
	}
	return Match{Line: number, Text: rawtext.String(line)}
}

func trimPartialRune(p []byte) []byte {
	for cut := range utf8.UTFMax {
		if utf8.Valid(p[:len(p)-cut]) {
			return p[:len(p)-cut]
		}
	}
	return p
}

// restOfLine reads up to the next line break, which it consumes.
type restOfLine struct {
	lines   *bufio.Reader
	pending []byte
	err     error
}

func (r *restOfLine) Read(p []byte) (int, error) {
	if len(r.pending) == 0 && r.err == nil {
		piece, err := r.lines.ReadSlice('\n')
		r.pending = bytes.TrimSuffix(piece, []byte("\n"))
		if err == nil {
			r.err = io.EOF
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			r.err = err
		}
	}
	if len(r.pending) == 0 {
		return 0, r.err
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

var errBinary = errors.New("it is a binary file, with NUL bytes, and only text is searched")

// wideError says that a file is to be decoded first.
type wideError struct{ encoding.Encoding }

func (wideError) Error() string { return "it is in UTF-16" }

// textReader fails at the first block that holds a NUL, or at once for UTF-16.
type textReader struct {
	file  io.Reader
	begun bool
}

func (r *textReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if !r.begun {
		r.begun = true
		if wide := bom.UTF16(p[:n]); wide != nil {
			return 0, wideError{wide}
		}
	}
	if bytes.IndexByte(p[:n], 0) >= 0 {
		return 0, errBinary
	}
	return n, err
}
