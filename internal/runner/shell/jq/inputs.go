package jq

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// files reads the operands as one stream. It reports those that cannot be read, and goes on.
type files struct {
	p       *program.Process
	waiting []string
	current io.ReadCloser
	name    any // of the file last opened, or null
	// newlines counts those that were read, and earlier those of them that were in other files.
	newlines, earlier int
	seq               bool // record separators are white space
	failed            bool
}

func (f *files) Read(buffer []byte) (int, error) {
	for f.current != nil || len(f.waiting) > 0 {
		if f.current == nil {
			f.openNext()
			continue
		}
		n, err := f.current.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			f.failed = true
			f.p.Warn("error: Could not read %s: %v", f.name, err)
		}
		if err != nil {
			f.close()
		}
		if f.seq {
			copy(buffer, bytes.ReplaceAll(buffer[:n], []byte{recordSeparator}, []byte(" ")))
		}
		if n > 0 {
			f.newlines += bytes.Count(buffer[:n], []byte("\n"))
			return n, nil
		}
	}
	return 0, io.EOF
}

func (f *files) openNext() {
	name := f.waiting[0]
	f.waiting = f.waiting[1:]
	file, err := f.p.Input(name)
	if err != nil {
		f.failed = true
		f.p.Warn("error: Could not open file %s: %v", name, err)
		return
	}
	if name == "-" {
		name = "<stdin>"
	}
	f.current, f.name, f.earlier = file, validText(name), f.newlines
}

func (f *files) close() {
	if f.current != nil {
		f.current.Close()
		f.current = nil
	}
}

// inputs are the values that the program runs on, and that input takes.
type inputs struct {
	files   *files
	decoder *decoder
	pull    func() (any, error, bool)
	stop    func()
}

func newInputs(p *program.Process, o *options) *inputs {
	in := &inputs{files: &files{p: p, waiting: o.files, seq: o.seq && !o.rawInput}}
	if len(o.files) == 0 {
		in.files.waiting = []string{"-"}
	}
	in.decoder = &decoder{in: bufio.NewReaderSize(in.files, 64<<10)}
	values := iter.Seq2[any, error](in.values)
	switch {
	case o.rawInput && o.slurp:
		values = in.wholeText
	case o.rawInput:
		values = in.lines
	case o.stream:
		values = in.events(o.streamErrors)
	}
	if o.slurp && !o.rawInput {
		values = slurp(values)
	}
	in.pull, in.stop = iter.Pull2(values)
	return in
}

func (in *inputs) close() {
	in.stop()
	in.files.close()
}

// next returns io.EOF after the last input, and after an error.
func (in *inputs) next() (any, error) {
	value, err, ok := in.pull()
	if !ok {
		return nil, io.EOF
	}
	return value, err
}

// line counts the lines of this file that have been read, as jq does, which reads a whole line at a time.
func (in *inputs) line() int {
	lines := in.decoder.line - in.files.earlier
	if rest, _ := in.decoder.in.Peek(in.decoder.in.Buffered()); in.decoder.column > 0 && bytes.ContainsRune(rest, '\n') {
		lines++
	}
	return max(lines, 0)
}

func (in *inputs) position() string {
	if in.files.name == nil {
		return "<unknown>"
	}
	return fmt.Sprintf("%s:%d", in.files.name, in.line())
}

func (in *inputs) values(yield func(any, error) bool) {
	for {
		value, err := in.decoder.next()
		if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
			return
		}
	}
}

func (in *inputs) lines(yield func(any, error) bool) {
	for {
		line, _ := in.decoder.in.ReadString('\n') // files reports its own errors
		in.decoder.line += strings.Count(line, "\n")
		if line == "" || !yield(validText(strings.TrimSuffix(line, "\n")), nil) {
			return
		}
	}
}

func (in *inputs) wholeText(yield func(any, error) bool) {
	text, err := io.ReadAll(in.files)
	yield(validText(string(text)), err)
}

func (in *inputs) events(errorIsEvent bool) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		enough := &jump{}
		in.decoder.onEvent = func(event []any) error {
			if !yield(event, nil) {
				return enough
			}
			return nil
		}
		for _, err := range in.values {
			switch {
			case err == nil || errors.Is(err, enough):
			case errorIsEvent:
				yield([]any{err.Error(), slices.Clone(in.decoder.path)}, nil)
			default:
				yield(nil, err)
			}
		}
	}
}

func slurp(values iter.Seq2[any, error]) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		all := []any{}
		for value, err := range values {
			if err != nil {
				yield(nil, err)
				return
			}
			all = append(all, value)
		}
		yield(all, nil)
	}
}
