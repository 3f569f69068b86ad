package native

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// An order is what Main is to start. It travels as gob, since paths need not be UTF-8.
type order struct {
	// Argv becomes the launcher.
	Argv []string
	Temp string
	// Terminal makes standard input the launcher's controlling terminal.
	Terminal bool
	// Landlock is nil under the other mechanisms.
	Landlock *landlockOrder
}

type landlockOrder struct {
	ABI                  int
	Read, Write, Devices []string
	Filter               []byte
	// Namespaced leaves files to bwrap, and closes only the host's abstract sockets.
	Namespaced bool
}

// supervised is the plan of a run under Main. It makes the temporary folder, which fill needs to know.
func supervised(opts Options, dir string, p Policy, fill func(temp string) order) (*plan, error) {
	if len(opts.Self) == 0 {
		return nil, errors.New("this program has no command that supervises a run")
	}
	temp, err := makeTemp(opts.Temp)
	if err != nil {
		return nil, err
	}
	o := fill(temp)
	o.Temp, o.Terminal = temp, p.terminal != nil
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(o); err != nil {
		return nil, errors.Join(err, removeTemp(temp))
	}
	return &plan{
		argv: opts.Self, inputs: [][]byte{input.Bytes()}, workspace: dir, temp: temp,
		// Git gives up on a settings file that it can see but not read.
		env: []string{"GIT_CONFIG_NOSYSTEM=1"},
	}, nil
}

// Main supervises one run, for the mechanisms that bring no supervisor of their own.
// It takes its order from a descriptor, ignores its arguments, and never returns.
func Main([]string) {
	exit, err := supervise()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exit = 1
	}
	syscall.Exit(exit) // os.Exit sleeps for a second under the race detector
}

func supervise() (exit int, err error) {
	sealDescriptors()
	input := os.NewFile(inputFD, "order")
	var o order
	if err := gob.NewDecoder(input).Decode(&o); err != nil {
		return 0, fmt.Errorf("only the daemon starts this command: %w", err)
	}
	defer removeTemp(o.Temp) //nolint:errcheck // the daemon tries again and reports, if it is alive
	// The input closes when the daemon cancels the run, or dies.
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		cancel()
	}()
	if err := adoptOrphans(); err != nil {
		return 0, err
	}

	var pid int
	started := make(chan error, 1)
	go func() {
		started <- onThread(o.restriction(), func() (err error) {
			pid, err = syscall.ForkExec(o.Argv[0], o.Argv, &syscall.ProcAttr{
				Files: []uintptr{0, 1, 2, scriptFD, stderrFD}, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: o.Terminal},
			})
			return os.NewSyscallError(o.Argv[0], err)
		})
	}()
	select {
	case <-ctx.Done(): // the mount may hang; a launcher that gets no script just ends
		return 0, ctx.Err()
	case err := <-started:
		if err != nil {
			return 0, err
		}
	}
	if err := json.NewEncoder(os.NewFile(infoFD, "info")).Encode(launched{pid}); err != nil {
		cancel()
	}
	return reap(ctx, pid, func() {}), nil
}

// reap returns the launcher's status once there is no child left. When the
// launcher or ctx ends, it kills the rest. It calls stopped whenever the launcher is.
func reap(ctx context.Context, launcher int, stopped func()) (exit int) {
	ctx, ended := context.WithCancel(ctx)
	defer ended()
	exit = 128 + int(syscall.SIGKILL)
	alone := make(chan struct{})
	go func() {
		defer close(alone)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
			if errors.Is(err, syscall.ECHILD) {
				return
			}
			switch {
			case pid != launcher || ctx.Err() != nil:
			case !status.Exited() && !status.Signaled():
				stopped()
			default:
				if exit = status.ExitStatus(); status.Signaled() {
					exit = 128 + int(status.Signal())
				}
				ended()
			}
		}
	}()
	<-ctx.Done()
	_ = syscall.Kill(-launcher, syscall.SIGKILL)
	for {
		killDescendants()
		select {
		case <-alone:
			return exit
		case <-time.After(2 * time.Millisecond):
		}
	}
}
