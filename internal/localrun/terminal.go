package localrun

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/durafs/durafs/internal/runner/native"
)

// drainWait bounds the wait for a terminal's last output, which a process that has escaped could keep open.
const drainWait = 2 * time.Second

// console joins a command to this process's standard files and signals. A user's terminal
// is never the command's controlling one, through which it could type into their shell.
type console struct {
	files [3]*os.File
	// master is that of the command's own terminal, if it has one.
	master *os.File
	cooked *term.State
}

// newConsole gives the command a terminal if this process is in the foreground of one, for both input and output.
func newConsole() (*console, error) {
	c := &console{files: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	foreground, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	if err != nil || int(int32(foreground)) != syscall.Getpgrp() || !term.IsTerminal(1) {
		return c, nil //nolint:nilerr // there is no terminal
	}
	if c.cooked, err = term.GetState(0); err != nil {
		return nil, err
	}
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	c.master, c.files[0], c.files[1] = master, slave, slave
	if term.IsTerminal(2) {
		c.files[2] = slave
	}
	c.resize()
	return c, term.Restore(int(slave.Fd()), c.cooked) // so that it has the user's keys and modes
}

func (c *console) resize() { _ = pty.InheritSize(os.Stdin, c.master) }

// attend passes on input, output and signals until the command has ended, and returns its status.
func (c *console) attend(p *native.SessionProcess) int {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGCONT)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup, or in a script's background
			signal.Notify(signals, s)
		}
	}
	if c.master == nil {
		signal.Notify(signals, syscall.SIGTSTP)
	}
	defer signal.Stop(signals)
	stopped, ended := make(chan struct{}), make(chan int)
	go func() { ended <- p.Wait(func() { stopped <- struct{}{} }) }()
	if c.master != nil {
		defer c.connect()()
	}
	for {
		select {
		case exit := <-ended:
			return exit
		case s := <-signals:
			c.forward(p, s.(syscall.Signal))
		case <-stopped:
			if c.master != nil {
				c.suspend()
				c.forward(p, syscall.SIGCONT)
			}
		}
	}
}

// connect joins the two terminals, until the result is called.
func (c *console) connect() (disconnect func()) {
	c.files[0].Close() // so that the output ends with the command
	_, _ = term.MakeRaw(0)
	drained := make(chan struct{})
	go func() { _, _ = io.Copy(c.master, os.Stdin) }()
	go func() {
		defer close(drained)
		_, _ = io.Copy(os.Stdout, c.master)
		_, _ = io.Copy(io.Discard, c.master) // if the user's terminal is gone, the command must not wait for it
	}()
	return func() {
		select {
		case <-drained:
		case <-time.After(drainWait):
		}
		_ = term.Restore(0, c.cooked)
	}
}

func (c *console) forward(p *native.SessionProcess, s syscall.Signal) {
	if c.master != nil && (s == syscall.SIGWINCH || s == syscall.SIGCONT) {
		c.resize() // the kernel tells the command
		if s == syscall.SIGWINCH {
			return
		}
		_, _ = term.MakeRaw(0) // which in the background waits for the foreground
	}
	p.Signal(s)
	if s == syscall.SIGTSTP {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}

// suspend gives the user's shell its prompt back, and returns after its fg. With no such shell, the kernel ignores the signal.
func (c *console) suspend() {
	const reachThreads = 50 * time.Millisecond
	time.Sleep(reachThreads) // for the output with which the command has left the screen
	_ = term.Restore(0, c.cooked)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	time.Sleep(reachThreads)
}
