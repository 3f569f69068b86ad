package native

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/runner"
)

// terminal is the pseudo-terminal of one run. It is the controlling terminal of the launcher's session.
type terminal struct {
	// master does not block, so that a deadline or Close ends a read or a write. Calling its Fd would undo that.
	master, slave *os.File
	clients       *runner.Terminal
}

func openTerminal(clients *runner.Terminal) (*terminal, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot make a pseudo-terminal: %w", err)
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, slave.Close())
	}
	err = errors.Join(unix.SetNonblock(fd, true), eraseByCharacter(int(slave.Fd())))
	t := &terminal{master: os.NewFile(uintptr(fd), "terminal"), slave: slave, clients: clients}
	if err != nil {
		t.close()
		return nil, err
	}
	t.resize()
	return t, nil
}

// eraseByCharacter has Backspace take back all bytes of a UTF-8 character.
func eraseByCharacter(fd int) error {
	modes, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, setTermios, modes)
}

func (t *terminal) close() { closeAll([]*os.File{t.master, t.slave}) }

// devices are the paths by which a command may open it again.
func (t *terminal) devices() []string { return []string{"/dev/tty", t.slave.Name()} }

// onMaster does nothing once the terminal is closed.
func (t *terminal) onMaster(do func(fd int)) {
	if raw, err := t.master.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { do(int(fd)) })
	}
}

// resize leaves it to the kernel to tell the foreground job.
func (t *terminal) resize() {
	rows, cols := t.clients.Size()
	t.onMaster(func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: cols}) })
}

// signal reaches only the run, since the foreground group is always one of the terminal's own session.
func (t *terminal) signal(s syscall.Signal) {
	t.onMaster(func(fd int) {
		if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil && int32(group) > 1 {
			_ = syscall.Kill(-int(int32(group)), s)
		}
	})
}

// attend passes on input, sizes and signals until ctx ends. It begins when the command does, or an early Ctrl-C would reach nobody.
func (t *terminal) attend(ctx context.Context, started <-chan struct{}, input io.Reader) {
	select {
	case <-started:
	case <-ctx.Done():
		return
	}
	go func() { _, _ = io.Copy(struct{ io.Writer }{t.master}, input) }() // a command need not read its input
	for {
		select {
		case <-t.clients.Resized():
			t.resize()
		case s := <-t.clients.Signals():
			t.signal(s)
		case <-ctx.Done():
			return
		}
	}
}

// onNUL calls a function when it is written the launcher's sign that the command starts.
type onNUL func()

func (f onNUL) Write(data []byte) (int, error) {
	if slices.Contains(data, 0) {
		f()
	}
	return len(data), nil
}
