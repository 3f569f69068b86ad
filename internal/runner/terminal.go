package runner

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/api"
)

const (
	// RecentOutput is how much of a terminal's output is given to someone who joins it.
	RecentOutput = maxTail
	// typeAhead is how many pieces of input, or how many signals, wait for a program before the sender does.
	typeAhead = 64
)

// Terminal lies between a run's pseudo-terminal, which its backend has, and the clients who come and go.
// Once the run has ended, it drops whatever it is given.
type Terminal struct {
	input   chan []byte
	unread  []byte // of the last input; only Read uses it
	signals chan syscall.Signal
	resized chan struct{}
	ended   <-chan struct{}

	mu   sync.Mutex // guards size
	size api.TerminalSize
}

// NewTerminal returns one that lasts until a channel is closed.
func NewTerminal(size api.TerminalSize, ended <-chan struct{}) *Terminal {
	return &Terminal{
		input: make(chan []byte, typeAhead), signals: make(chan syscall.Signal, typeAhead), resized: make(chan struct{}, 1),
		ended: ended, size: size,
	}
}

// checkTerminal says why a request cannot have the terminal that it asks for.
func checkTerminal(req Request, spec Spec) error {
	switch {
	case req.Terminal == nil:
		return nil
	case spec.Remote:
		return invalid("backend %s runs in a sandbox elsewhere, which has no terminal: use a native backend on the daemon's own machine", spec.ID)
	case spec.Type != Native:
		return invalid("backend %s is of the type %s, which has no terminal: use a native backend", spec.ID, spec.Type)
	case req.OpenStdin:
		return invalid("a terminal takes its input over its WebSocket: leave out open_stdin")
	}
	return nil
}

// Type passes on some input. It waits while the program is far behind in reading that.
func (t *Terminal) Type(ctx context.Context, keys []byte) error {
	return offer(ctx, t.input, bytes.Clone(keys), t.ended)
}

// Signal sends the signal of a name to the job in the foreground.
func (t *Terminal) Signal(ctx context.Context, name string) error {
	known := []string{"SIGINT", "SIGQUIT", "SIGTSTP", "SIGCONT", "SIGHUP", "SIGTERM", "SIGKILL", "SIGUSR1", "SIGUSR2", "SIGWINCH"}
	if !slices.Contains(known, name) {
		return invalid("%.70q is not a signal that a terminal takes: use one of %v", name, known)
	}
	return offer(ctx, t.signals, unix.SignalNum(name), t.ended)
}

func offer[T any](ctx context.Context, to chan<- T, value T, ended <-chan struct{}) error {
	select {
	case to <- value:
	case <-ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// Resize gives it a new size.
func (t *Terminal) Resize(size api.TerminalSize) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size = size
	select {
	case t.resized <- struct{}{}:
	default: // the backend has yet to look
	}
}

// Size returns the last that it was given.
func (t *Terminal) Size() (rows, cols uint16) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.size.Rows, 24), cmp.Or(t.size.Cols, 80)
}

// Resized tells the backend to look at Size again.
func (t *Terminal) Resized() <-chan struct{} { return t.resized }

// Signals are for the backend to deliver.
func (t *Terminal) Signals() <-chan syscall.Signal { return t.signals }

// Read gives the backend what has been typed.
func (t *Terminal) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		select {
		case t.unread = <-t.input:
		case <-t.ended:
			return 0, io.EOF
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}
