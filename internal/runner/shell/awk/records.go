package awk

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"slices"
)

// A reader cuts a stream into records, by whatever RS is when each is asked for.
type reader struct {
	in      *interpreter
	scanner *bufio.Scanner
	file    io.Closer
	// wait is set for a command, and returns its exit status.
	wait func() int
	// searched is how much of the next record is known to hold no separator.
	searched int
	begun    bool
}

const readSize = 64 << 10

func (in *interpreter) newReader(file io.ReadCloser) *reader {
	r := &reader{in: in, scanner: bufio.NewScanner(file), file: file}
	r.scanner.Buffer(make([]byte, readSize), math.MaxInt)
	r.scanner.Split(r.cut)
	return r
}

func (r *reader) read() (text string, found bool, err error) {
	if !r.scanner.Scan() {
		return "", false, r.scanner.Err()
	}
	return r.scanner.Text(), true, nil
}

func (r *reader) close() (status int) {
	r.file.Close()
	if r.wait != nil {
		return r.wait()
	}
	return 0
}

// cut is a bufio.SplitFunc, which also sets RT.
func (r *reader) cut(data []byte, atEOF bool) (advance int, token []byte, err error) {
	// A long record is searched again only when it has doubled, which keeps the time linear.
	if !atEOF && r.searched > readSize && len(data) < 2*r.searched {
		return 0, nil, nil
	}
	separator, start := r.in.text(r.in.rs.value), 0
	if separator == "" && !r.in.csv {
		start = len(data) - len(bytes.TrimLeft(data, "\n"))
	}
	end, next := r.find(data[start:], separator, atEOF)
	if end < 0 {
		if !atEOF || start == len(data) {
			r.searched = len(data)
			return 0, nil, nil
		}
		end, next = len(data)-start, len(data)-start
	}
	r.searched, r.begun = 0, true
	if terminator := data[start+end : start+next]; string(terminator) != r.in.rt.s {
		r.in.rt.value = str(string(terminator))
	}
	return start + next, data[start : start+end], nil
}

// find returns where the first separator starts and ends, or -1 if it cannot yet tell.
func (r *reader) find(data []byte, separator string, atEOF bool) (start, end int) {
	switch {
	case r.in.csv:
		return findCSVEnd(data)
	case len(separator) == 1:
		start = bytes.IndexByte(data, separator[0])
		return start, start + 1
	case separator == "":
		return r.findPattern(data, "\n\n+|\n$", atEOF)
	}
	return r.findPattern(data, separator, atEOF)
}

// findPattern looks in ever longer parts of data. A match that reaches the end of a part might go on.
func (r *reader) findPattern(data []byte, pattern string, atEOF bool) (start, end int) {
	re, lead := r.in.regexp(pattern), []byte(nil)
	if r.begun { // ^ matches only at the start of the stream
		lead = []byte{0}
	}
	for size := 256; ; size *= 2 {
		part := slices.Concat(lead, data[:min(size, len(data))])
		whole := size >= len(data)
		match := re.FindAt(part, len(lead))
		for match != nil && match[0] == match[1] {
			match = re.FindAt(part, match[1]+1)
		}
		if match != nil && (match[1] < len(part)-len(pattern) || whole && atEOF) {
			return match[0] - len(lead), match[1] - len(lead)
		}
		if whole {
			return -1, -1
		}
	}
}

func findCSVEnd(data []byte) (start, end int) {
	quoted := false
	for i, b := range data {
		if b == '"' {
			quoted = !quoted
		} else if b == '\n' && !quoted {
			return len(bytes.TrimSuffix(data[:i], []byte("\r"))), i + 1
		}
	}
	return -1, -1
}
