package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
)

// plainScreen undoes what a program may have left on: its own screen, a scrolling region, colours, a hidden
// cursor, the modes of the keypad and the arrows, bracketed paste, and reports of the mouse and of the focus.
const plainScreen = "\x1b[?1047l\x1b7\x1b[r\x1b8\x1b[0m\x1b[?25h\x1b>\x1b[?1l\x1b[?2004l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\r\n"

var errLeft = errors.New("you have left it")

// askForTerminal makes a request's terminal like the user's.
func askForTerminal(r *api.RunRequest) {
	r.Terminal, r.SaveOutput = new(terminalSize()), true // a quick run may end before it is joined
	if name := os.Getenv("TERM"); name != "" && isTerminal(os.Stdout) {
		r.Env = append([]rawtext.String{rawtext.String("TERM=" + name)}, r.Env...)
	}
}

// terminalSize is zero if the user has no terminal.
func terminalSize() api.TerminalSize {
	for _, f := range []*os.File{os.Stdout, os.Stdin} {
		if cols, rows, err := term.GetSize(int(f.Fd())); err == nil {
			return api.TerminalSize{Rows: uint16(rows), Cols: uint16(cols)}
		}
	}
	return api.TerminalSize{}
}

// seat is a user at a run's terminal.
type seat struct {
	view *runView
	ws   client.Workspace
	id   int64
	// owner says that this command has started the run, and so kills it when it is told to end.
	owner bool
	// input says that standard input is passed on.
	input bool
}

func (s seat) execute(ctx context.Context, r api.RunRequest) error {
	signals := catchTerminalSignals()
	defer signal.Stop(signals)
	started, err := s.ws.Start(ctx, r)
	if err != nil {
		return err
	}
	s.id = started.ID
	record, err := s.join(ctx, 0, signals)
	if errors.Is(err, syscall.EPIPE) { // nobody reads its output
		if record, err = s.ws.Kill(ctx, s.id); err == nil {
			return exitStatus(128 + syscall.SIGPIPE)
		}
	}
	return s.conclude(record, err)
}

func (s seat) attach(ctx context.Context) error {
	signals := catchTerminalSignals()
	defer signal.Stop(signals)
	return s.conclude(s.join(ctx, admin.Recent, signals))
}

func (s seat) conclude(record api.RunRecord, err error) error {
	if errors.Is(err, errLeft) {
		s.view.say(fmt.Sprintf("run %d goes on, and 'durafs attach %s %[1]d' joins it again", s.id, s.view.workspace))
		return nil
	}
	return s.view.conclude(record, err)
}

// catchTerminalSignals takes those that would end this process with the terminal raw, and those that concern the terminal.
func catchTerminalSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGPIPE, syscall.SIGWINCH, syscall.SIGCONT)
	return signals
}

// join has the user's terminal raw until it returns.
func (s seat) join(ctx context.Context, offset int64, signals <-chan os.Signal) (record api.RunRecord, err error) {
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	keys, resized := make(chan []byte, 256), make(chan struct{}, 1)
	console := admin.Console{Out: s.view.output(), Keys: keys, Resized: resized, Lost: func() {
		fmt.Fprint(os.Stderr, "\r\ndurafs: lost the connection to the daemon; joining again (to give up, type Enter and ~.)\r\n")
	}}
	if terminalSize() != (api.TerminalSize{}) {
		console.Size = terminalSize
	}
	var screen userTerminal
	defer func() { screen.restore(record.State != api.StateExited || *record.Exit > 128) }()
	switch {
	case s.input && isTerminal(os.Stdin):
		if err := screen.makeRaw(); err != nil {
			return record, err
		}
		go func() { leave(passKeys(os.Stdin, keys)) }()
	case s.input:
		go passFile(os.Stdin, keys)
	}
	go s.heed(ctx, signals, &screen, resized, leave)
	return admin.In(s.ws).Join(ctx, s.id, offset, console)
}

// heed acts on signals until ctx ends. A hang-up leaves the run going, for the user to come back to.
func (s seat) heed(ctx context.Context, signals <-chan os.Signal, screen *userTerminal, resized chan<- struct{}, leave func(error)) {
	for mayKill := s.owner; ; {
		var sig os.Signal
		select {
		case <-ctx.Done():
			return
		case sig = <-signals:
		}
		switch {
		case sig == syscall.SIGWINCH, sig == syscall.SIGCONT:
			screen.keepRaw()
			select {
			case resized <- struct{}{}:
			default:
			}
		case sig == syscall.SIGPIPE: // the write fails too
		case mayKill && sig != syscall.SIGHUP:
			mayKill = false                             // a second signal ends this command alone
			go func() { _, _ = s.ws.Kill(ctx, s.id) }() // the run's end says how that went
		default:
			leave(fmt.Errorf("this command was ended by a signal (%v)", sig))
		}
	}
}

// userTerminal is standard input, which may have been made raw.
type userTerminal struct {
	mu     sync.Mutex
	cooked *term.State // guarded by mu; nil unless it is raw
}

func (t *userTerminal) makeRaw() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cooked, err = term.MakeRaw(syscall.Stdin)
	return err
}

// keepRaw is for after a stop, in which the user's shell has had the terminal.
func (t *userTerminal) keepRaw() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cooked != nil {
		_, _ = term.MakeRaw(syscall.Stdin)
	}
}

// restore also clears up after a program that had no chance to.
func (t *userTerminal) restore(cutShort bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cooked == nil {
		return
	}
	if cutShort && isTerminal(os.Stdout) {
		_, _ = os.Stdout.WriteString(plainScreen)
	}
	_ = term.Restore(syscall.Stdin, t.cooked) // it fails if the terminal has gone
	t.cooked = nil
}
