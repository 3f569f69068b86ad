package runner

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/rawtext"
)

const (
	maxPiece    = 32 << 10
	maxInMemory = 64 << 10 // of a run's output; the rest is in a file
	maxTail     = 64 << 10 // of the output that a record keeps
	maxTurns    = 1024     // from one stream to the other, in that
)

// pieceFrom returns what a piece has from an offset on.
func pieceFrom(p Piece, offset int64) Piece {
	skip := min(max(offset-p.Offset, 0), int64(len(p.Data)))
	return Piece{Stream: p.Stream, Offset: p.Offset + skip, Data: p.Data[skip:]}
}

// output keeps all that a run writes, so that it never waits for a reader, and one can start at any
// point. It is a list of frames: a byte for the stream, two for the length, and the data.
type output struct {
	dir   string
	limit int64
	fail  func(error) // ends the run

	mu      sync.Mutex // guards the rest
	head    []byte
	rest    *os.File // has no name, unless it is one of the SavedOutputs
	stored  int64    // bytes of frames
	written int64    // bytes of data
	tail    []turn
	held    map[string]*heldBytes // by stream
	grown   chan struct{}         // closed at each change; nil after the last
	users   int
}

// turn is what one stream wrote between writes of the other.
type turn struct {
	stream string
	offset int64
	data   []byte
}

func newOutput(dir string, limit int64, fail func(error)) *output {
	return &output{dir: dir, limit: limit, fail: fail, held: map[string]*heldBytes{}, grown: make(chan struct{}), users: 1}
}

type streamWriter struct {
	*output
	stream string
}

// Write holds back the first bytes of a character, until the rest comes or maxHold has passed.
func (w streamWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.grown == nil {
		return 0, os.ErrClosed
	}
	data := p
	if held := w.takeHeld(w.stream); held != nil {
		data = slices.Concat(held, p)
	}
	whole := wholeLength(data)
	if whole < len(data) && !utf8.Valid(data[:whole]) {
		whole = len(data) // it is not text
	}
	w.store(w.stream, data[:whole])
	if whole < len(data) {
		w.holdBack(w.stream, bytes.Clone(data[whole:]))
	}
	return len(p), nil
}

// heldBytes are the start of a character. They have no offset yet.
type heldBytes struct {
	data  []byte
	timer *time.Timer
}

func (o *output) holdBack(stream string, data []byte) {
	held := &heldBytes{data: data}
	o.held[stream] = held
	held.timer = time.AfterFunc(maxHold, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.held[stream] == held {
			o.store(stream, o.takeHeld(stream))
		}
	})
}

func (o *output) takeHeld(stream string) []byte {
	held := o.held[stream]
	if held == nil {
		return nil
	}
	held.timer.Stop()
	delete(o.held, stream)
	return held.data
}

// store drops what is past the limit, and ends the run for it.
func (o *output) store(stream string, data []byte) {
	if room := o.limit - o.written; int64(len(data)) > room {
		o.fail(fmt.Errorf("%w (%v): send it to a file", errOutput, Size(o.limit)))
		data = data[:wholeLength(data[:room])]
		o.limit = o.written + int64(len(data))
	}
	for len(data) > 0 {
		size := len(data)
		if size > maxPiece {
			size = wholeLength(data[:maxPiece])
		}
		if err := o.add(stream, data[:size]); err != nil {
			o.fail(fmt.Errorf("cannot keep the run's output: %w", err))
			o.limit = o.written
			break
		}
		data = data[size:]
	}
	close(o.grown)
	o.grown = make(chan struct{})
}

// storeHeld is for when no more is going to be written.
func (o *output) storeHeld() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, stream := range []string{Stdout, Stderr} {
		o.store(stream, o.takeHeld(stream))
	}
}

func (o *output) add(stream string, data []byte) (err error) {
	frame := append(binary.LittleEndian.AppendUint16([]byte{stream[3]}, uint16(len(data))), data...)
	if o.rest == nil && len(o.head)+len(frame) > maxInMemory {
		if o.rest, err = os.CreateTemp(o.dir, "output-"); err != nil {
			return err
		}
		_ = os.Remove(o.rest.Name())
	}
	if o.rest == nil {
		o.head = append(o.head, frame...)
	} else if _, err := o.rest.Write(frame); err != nil {
		return err
	}
	o.stored += int64(len(frame))
	o.addToTail(stream, data)
	return nil
}

func (o *output) addToTail(stream string, data []byte) {
	if len(o.tail) == 0 || o.tail[len(o.tail)-1].stream != stream {
		o.tail = append(o.tail, turn{stream: stream, offset: o.written})
	}
	last := &o.tail[len(o.tail)-1]
	last.data = append(last.data, data...)
	o.written += int64(len(data))
	start := o.written - maxTail
	for len(o.tail) > maxTurns || len(o.tail) > 1 && o.tail[1].offset <= start {
		o.tail = o.tail[1:]
	}
	if first := &o.tail[0]; first.offset < start {
		cut := nextBoundary(first.data, int(start-first.offset))
		first.data, first.offset = first.data[cut:], first.offset+int64(cut)
	}
}

// end returns the last of the output, and the size of it all.
func (o *output) end() (tail []Piece, size int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.grown)
	o.grown = nil
	clear(o.held)
	for _, t := range o.tail {
		tail = append(tail, Piece{Stream: t.stream, Offset: t.offset, Data: rawtext.String(t.data)})
	}
	return tail, o.written
}

// size counts the bytes that are written so far.
func (o *output) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written
}

// allFrames is for an output that has ended.
func (o *output) allFrames() io.Reader {
	head := bytes.NewReader(o.head)
	if o.rest == nil {
		return head
	}
	return io.MultiReader(head, io.NewSectionReader(o.rest, 0, o.stored-head.Size()))
}

// hold keeps the output until release, and says whether it is still there.
func (o *output) hold() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.users > 0 {
		o.users++
	}
	return o.users > 0
}

func (o *output) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.users--; o.users == 0 && o.rest != nil {
		_ = o.rest.Close()
	}
}

// frames returns those that are stored from a position on, and what announces more.
func (o *output) frames(position int64) (frames io.Reader, size int64, grown <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if inMemory := int64(len(o.head)); position >= inMemory {
		return io.NewSectionReader(o.rest, position-inMemory, o.stored-position), o.stored - position, o.grown
	}
	ready := make(chan struct{})
	close(ready)
	return bytes.NewReader(o.head[position:]), int64(len(o.head)) - position, ready
}

// follow passes on the output from an offset, until its end. It calls pause before each wait.
func (o *output) follow(ctx context.Context, from int64, emit func(Piece) error, pause func() error) error {
	var position, offset int64
	in, data := bufio.NewReader(nil), make([]byte, maxPiece)
	for {
		frames, size, grown := o.frames(position)
		in.Reset(frames)
		for end := position + size; position < end; {
			var header [3]byte
			_, err := io.ReadFull(in, header[:])
			length := int64(binary.LittleEndian.Uint16(header[1:]))
			if _, dataErr := io.ReadFull(in, data[:length]); err != nil || dataErr != nil {
				return errors.Join(err, dataErr)
			}
			if offset+length > from {
				p := Piece{Stream: Stdout, Offset: offset, Data: rawtext.String(data[:length])}
				if header[0] == Stderr[3] {
					p.Stream = Stderr
				}
				if err := emitFrom(p, from, emit); err != nil {
					return err
				}
			}
			position, offset = position+3+length, offset+length
		}
		if grown == nil {
			return nil
		}
		if err := pause(); err != nil {
			return err
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
