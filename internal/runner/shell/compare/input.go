package compare

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// sniffed is how much of a file's start is searched for a NUL, which makes it binary.
const sniffed = 4096

// An input is a file that is being compared. Its errors have its name.
type input struct {
	*bufio.Reader
	name string
}

func newInput(name string, r io.Reader) *input {
	return &input{bufio.NewReaderSize(r, 64<<10), name}
}

func (in *input) named(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %w", in.name, err)
}

func (in *input) isBinary() bool {
	start, _ := in.Peek(sniffed) // the next read meets the error again
	return bytes.IndexByte(start, 0) >= 0
}

// ready returns the bytes that come next, without taking them. There are none only at the end.
func (in *input) ready() ([]byte, error) {
	if _, err := in.Peek(1); err != nil {
		return nil, in.named(err)
	}
	return in.Peek(in.Buffered())
}

// inStep passes equal lengths of two inputs to visit, until that returns false or one ends. It returns the input
// that has ended before the other, if any.
func inStep(a, b *input, visit func(x, y []byte) bool) (shorter *input, err error) {
	for {
		x, errA := a.ready()
		y, errB := b.ready()
		n := min(len(x), len(y))
		switch {
		case errA != nil || errB != nil || len(x)+len(y) == 0:
			return nil, cmp.Or(errA, errB)
		case len(x) == 0:
			return a, nil
		case len(y) == 0:
			return b, nil
		case !visit(x[:n], y[:n]):
			return nil, nil
		}
		_, _ = a.Discard(n) // they are in the buffers
		_, _ = b.Discard(n)
	}
}

func sameBytes(a, b *input) (equal bool, err error) {
	equal = true
	shorter, err := inStep(a, b, func(x, y []byte) bool {
		equal = bytes.Equal(x, y)
		return equal
	})
	return equal && shorter == nil, err
}
