package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ewhauser/gbash/commands"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// mendKill ends what a signal ends. gbash's kill only runs traps, and lists signals, which are left to it.
func (ps *processes) mendKill(stock commands.CommandFunc) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		signal, targets, ok := parseKill(inv.Args)
		if !ok {
			return stock(ctx, inv)
		}
		var failed error
		for _, target := range targets {
			trap := func(pid string) error {
				inv.Args = []string{"-" + strconv.Itoa(int(signal)), pid}
				return stock(ctx, inv)
			}
			if err := ps.signal(callOf(ctx).shell, target, signal, trap); err != nil {
				failed = commands.Exitf(inv, 1, "kill: %s: %v", target, err)
			}
		}
		return failed
	}
}

func parseKill(args []string) (signal syscall.Signal, targets []string, ok bool) {
	name := "TERM"
	switch {
	case len(args) > 1 && (args[0] == "-s" || args[0] == "-n"):
		name, args = args[1], args[2:]
	case len(args) > 0 && args[0] != "--" && strings.HasPrefix(args[0], "-"):
		name, args = args[0][1:], args[1:]
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if number, err := strconv.Atoi(name); err == nil {
		return syscall.Signal(number), args, len(args) > 0 && number >= 0 && number < 32
	}
	signal = unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
	return signal, args, len(args) > 0 && signal != 0
}

var errNoProcess = errors.New("no such process")

// signal sends a signal from one shell to a target, as kill names it.
func (ps *processes) signal(from interpreter, target string, signal syscall.Signal, trap func(pid string) error) error {
	to, pid, err := findTarget(from, target)
	if err != nil {
		return err
	}
	switch {
	case to.ended():
		return errNoProcess
	case signal == 0:
		return nil
	case signal != syscall.SIGKILL && to.shell.catches(int(signal)):
		return trap(pid)
	case slices.Contains([]syscall.Signal{syscall.SIGSTOP, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU}, signal):
		return program.Unsupported("pausing a job")
	case slices.Contains([]syscall.Signal{syscall.SIGCHLD, syscall.SIGCONT, syscall.SIGURG, syscall.SIGWINCH}, signal):
		return nil
	case to.done != nil && (signal == syscall.SIGINT || signal == syscall.SIGQUIT):
		return nil // a script's jobs ignore these
	}
	ps.kill(to.shell, signalled(signal))
	if to.done != nil {
		to.await(signalled(signal))
	}
	return nil
}

// findTarget reads a process id or a %job. A target that is no job has only a shell.
func findTarget(from interpreter, target string) (to job, pid string, err error) {
	for _, sh := range []interpreter{from, from.top()} {
		if target == strconv.Itoa(sh.pid()) {
			return job{shell: sh}, target, nil
		}
		count := 0
		for i, j := range sh.jobs() {
			own := "g" + strconv.Itoa(i+1)
			if !j.substitution {
				count++
			}
			if target == own || !j.substitution && slices.Contains([]string{"%" + strconv.Itoa(count), "%%", "%+"}, target) {
				to, pid = j, own
			}
		}
		if pid != "" {
			return to, pid, nil
		}
	}
	return job{}, "", errNoProcess
}

// await sees a killed job to its end. One that runs no tool, such as a loop of builtins, has to be halted. One that
// waits in a builtin, such as read, ends when that returns.
func (j job) await(signal signalled) {
	for range 2 {
		select {
		case <-j.done:
			*j.status = uint8(signal.status())
			return
		case <-time.After(time.Second / 2):
			j.shell.halt()
		}
	}
}

// listJobs is jobs -p. In a subshell, as in $(jobs -p), it lists the script's.
func listJobs(ctx context.Context, inv *commands.Invocation) error {
	if options := strings.ReplaceAll(strings.Join(inv.Args, ""), "-", ""); options != "p" && options != "pr" && options != "rp" {
		return program.Unsupported("any form but jobs -p")
	}
	shell := callOf(ctx).shell
	if len(shell.jobs()) == 0 {
		shell = shell.top()
	}
	for i, j := range shell.jobs() {
		if !j.substitution && !j.ended() {
			fmt.Fprintf(inv.Stdout, "g%d\n", i+1)
		}
	}
	return nil
}

func (j job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}
