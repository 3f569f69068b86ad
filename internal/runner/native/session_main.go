package native

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// SessionChild is the argument by which this program knows that it is to be SessionMain.
const SessionChild = "session"

// controlFD is a socket. It brings a sessionOrder, and then signals; its end is the session's.
// SessionMain sends a byte when it is ready, and another whenever the command is stopped.
const controlFD = 3

// proxyParam is the parameter of a seatbelt profile that has the proxy's address.
const proxyParam = "PROXY"

// The statuses that a shell gives a command which it cannot start.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

type sessionOrder struct {
	Argv, Env []string
	Dir       string
	// Temp, if set, is a folder to remove at the end.
	Temp            string
	Terminal, Proxy bool
	// Wrapper is the command line of sandbox-exec, if that is to start the command.
	Wrapper  []string
	Landlock *landlockOrder
}

// SessionMain is the parent of a session's command, and outlives all that this starts. It never returns.
func SessionMain() {
	exit, err := leadSession()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exit = 1
	}
	syscall.Exit(exit) // os.Exit sleeps for a second under the race detector
}

func leadSession() (exit int, err error) {
	sealDescriptors()
	control := os.NewFile(controlFD, "control")
	orders := gob.NewDecoder(control)
	var o sessionOrder
	if err := orders.Decode(&o); err != nil {
		return 0, fmt.Errorf("only durafs run starts this command: %w", err)
	}
	if o.Temp != "" {
		defer removeTemp(o.Temp) //nolint:errcheck // the client tries again, if it is alive
	}
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer cancel()
	if err := o.prepare(); err != nil {
		return 0, err
	}
	pid, err := o.start()
	if err != nil {
		fmt.Fprintf(os.NewFile(stderrFD, "stderr"), "durafs: cannot run %q: %v\n", o.Argv[0], err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound, nil
		}
		return exitCannotRun, nil
	}
	go func() {
		defer cancel()
		for s := syscall.Signal(0); orders.Decode(&s) == nil; {
			_ = syscall.Kill(-pid, s)
		}
	}()
	return reap(ctx, pid, func() { _, _ = control.Write([]byte{0}) }), nil
}

// prepare gives this process the command's folder, terminal and environment, and says hello.
func (o *sessionOrder) prepare() error {
	if err := errors.Join(shield(), adoptOrphans()); err != nil {
		return err
	}
	if err := os.Chdir(o.Dir); err != nil {
		return fmt.Errorf("%w: run it from a folder that the branch has", err)
	}
	if o.Terminal {
		if err := unix.IoctlSetInt(0, unix.TIOCSCTTY, 0); err != nil {
			return fmt.Errorf("cannot take the terminal: %w", err)
		}
	}
	var rights []byte
	if o.Proxy {
		socket, err := o.listen()
		if err != nil {
			return err
		}
		defer socket.Close()
		rights = syscall.UnixRights(int(socket.Fd()))
	}
	for _, pair := range o.Env {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value) // which fails only for a pair that has no name
	}
	return os.NewSyscallError("sendmsg", syscall.Sendmsg(controlFD, []byte{0}, rights, nil, 0))
}

// listen makes the proxy's socket here, where the command can reach it.
func (o *sessionOrder) listen() (*os.File, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "npm_config_proxy", "npm_config_https_proxy"} {
		o.Env = append(o.Env, name+"=http://"+listener.Addr().String())
	}
	o.Env = append(o.Env, "NODE_USE_ENV_PROXY=1")
	if o.Wrapper != nil {
		o.Wrapper = slices.Insert(o.Wrapper, 1, "-D", fmt.Sprint(proxyParam, "=localhost:", listener.Addr().(*net.TCPAddr).Port))
	}
	return listener.File()
}

// start gives the command a process group of its own, as a shell does, so that the terminal can stop it.
func (o *sessionOrder) start() (pid int, err error) {
	argv := slices.Concat(o.Wrapper, o.Argv)
	err = onThread(order{Landlock: o.Landlock}.restriction(), func() error {
		program, err := exec.LookPath(argv[0])
		if lookup, failed := errors.AsType[*exec.Error](err); failed && !errors.Is(err, exec.ErrDot) {
			return lookup.Err
		}
		attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, stderrFD}, Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: o.Terminal}}
		if pid, err = syscall.ForkExec(program, argv, attr); errors.Is(err, syscall.ENOEXEC) { // a script with no first line
			pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, argv[1:]...), attr)
		}
		return err
	})
	return pid, err
}
