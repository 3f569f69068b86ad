package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/ewhauser/gbash/commands"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// mend returns gbash's command of a name, behind whatever keeps it from silently doing harm.
func mend(stock *commands.Registry, name string) commands.CommandFunc {
	cmd, _ := stock.Lookup(name)
	run := func(ctx context.Context, inv *commands.Invocation) error { return commands.RunCommand(ctx, cmd, inv) }
	switch name {
	case "timeout":
		return mendTimeout(run)
	case "bash":
		return mendBash(run)
	case "ls":
		return mendLs(cmd)
	case "stat":
		return mendStat(cmd)
	case "wc":
		return mendWc(cmd)
	case "tac", "rev":
		return mendOperands(cmd)
	case "rmdir", "cp", "touch", "mkdir":
		return mendPaths(name, mendOperands(cmd))
	case "rm", "unlink", "mv", "ln", "chmod", "chown", "chgrp", "install":
		return mendPaths(name, run)
	case "base32", "base64", "cat", "dd", "fold", "head", "od", "shuf", "strings", "tr":
		return mendRandom(name, run)
	}
	return run
}

// mendPaths stops a tool that changes files from taking one path for another. gbash cleans a path as text,
// so "" is the working folder, and file/ is file, and link/.. is the link's own folder.
func mendPaths(name string, run commands.CommandFunc) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		if name == "rm" && slices.ContainsFunc(inv.Args, isForce) {
			inv.Args = slices.DeleteFunc(inv.Args, func(arg string) bool {
				_, err := inv.FS.Lstat(ctx, arg)
				return arg == "" || errors.Is(err, syscall.ENOTDIR)
			})
		}
		for i, arg := range inv.Args {
			if arg == "" {
				return commands.Exitf(inv, 1, "%s: '': No such file or directory", name)
			}
			if strings.HasSuffix(arg, "/") {
				if info, err := inv.FS.Stat(ctx, arg); err == nil && !info.IsDir() {
					return commands.Exitf(inv, 1, "%s: '%s': Not a directory", name, arg)
				}
				if _, err := inv.FS.Readlink(ctx, arg); err == nil && (name == "rm" || name == "rmdir" || name == "mv" && i < len(inv.Args)-1) {
					return program.Unsupported("%s, a symlink with a final slash", arg)
				}
			}
			parts := strings.Split(arg, "/")
			for i := 1; i < len(parts); i++ {
				if parts[i] != ".." || parts[i-1] == ".." {
					continue
				}
				if info, err := inv.FS.Lstat(ctx, strings.Join(parts[:i], "/")); err != nil || !info.IsDir() {
					return program.Unsupported("%s, in which .. does not follow a plain folder", arg)
				}
			}
		}
		return run(ctx, inv)
	}
}

func isForce(arg string) bool {
	return arg == "--force" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "f")
}

// mendRandom reads /dev/random in place of gbash's /dev/urandom, whose bytes are the same every time.
func mendRandom(name string, run commands.CommandFunc) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		for i, arg := range inv.Args {
			if option, ok := strings.CutSuffix(arg, "/dev/urandom"); ok && (option == "" || strings.HasSuffix(option, "=")) {
				inv.Args[i] = option + "/dev/random"
			}
		}
		if stdin, ok := inv.Stdin.(interface{ RedirectPath() string }); ok && stdin.RedirectPath() == "/dev/urandom" {
			inv.Stdin = rand.Reader
			if name == "tr" { // it reads to the end before it writes
				inv.Stdin = io.LimitReader(rand.Reader, 1<<20)
			}
		}
		return run(ctx, inv)
	}
}

// mendTimeout drops the line that gbash adds when the time is up.
func mendTimeout(timeout commands.CommandFunc) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		exec := inv.Exec
		inv.Exec = func(ctx context.Context, req *commands.ExecutionRequest) (*commands.ExecutionResult, error) {
			result, err := exec(ctx, req)
			if result != nil && result.ControlStderr != "" {
				inv.Stderr = io.Discard
			}
			return result, err
		}
		return timeout(ctx, inv)
	}
}
