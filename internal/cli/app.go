package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/connect"
)

// app is the state of one run of the program.
type app struct {
	out      *bufio.Writer
	terminal bool // whether standard output is one
	color    bool
	json     bool
	running  bool // whether the command line was accepted
	umask    uint32
	// cwd is read at the start: it may be in a dead mount, which the daemon is
	// about to replace.
	cwd    string
	cwdErr error
	daemon connect.Connector
	// replicated is the --replicated flag.
	replicated bool
}

func newApp() *app {
	umask := syscall.Umask(0)
	syscall.Umask(umask)
	a := &app{out: bufio.NewWriter(os.Stdout), terminal: isTerminal(os.Stdout), umask: uint32(umask)}
	// Unlike os.Getwd, this asks nothing of the folder's file system.
	if a.cwd, a.cwdErr = syscall.Getwd(); a.cwdErr != nil && filepath.IsAbs(os.Getenv("PWD")) {
		a.cwd, a.cwdErr = os.Getenv("PWD"), nil
	}
	a.daemon = connect.Connector{Absolute: a.absolute, Warn: a.warn}
	if isTerminal(os.Stderr) {
		a.daemon.Upgrading = showUpgrades()
	}
	return a
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// absolute does not clean the path, since "link/.." is not ".". The daemon
// resolves it.
func (a *app) absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	if a.cwdErr != nil {
		return "", fmt.Errorf("cannot tell where %s is, since the working folder is gone (%w): give an absolute path", path, a.cwdErr)
	}
	return strings.TrimSuffix(a.cwd, "/") + "/" + strings.TrimPrefix(path, "./"), nil
}

func (a *app) parseRef(arg string) (api.Ref, error) {
	if ws, _ := api.SplitRef(arg); ws == here {
		p, err := a.project()
		if err != nil {
			return api.Ref{}, err
		}
		arg = p.Name + arg[len(here):]
	}
	ref, err := api.ParseRef(arg)
	if err != nil {
		return ref, usageError{err}
	}
	if ref.Path != "" {
		ref.Path, err = a.absolute(ref.Path)
	}
	return ref, err
}

// workspace returns a client for a WS argument.
func (a *app) workspace(ctx context.Context, arg string) (client.Workspace, error) {
	ref, err := a.parseRef(arg)
	if err != nil {
		return client.Workspace{}, err
	}
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return client.Workspace{}, err
	}
	if a.replicated {
		admin.Conn(c).AwaitReplica()
	}
	return c.Workspace(ref.String()).WithUmask(a.umask), nil
}

// onWorkspace is the action of a command whose first argument is WS. Do gets the
// arguments after that.
func (a *app) onWorkspace(do func(ctx context.Context, ws client.Workspace, args []string) error) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, args []string) error {
		ws, err := a.workspace(ctx, args[0])
		if err != nil {
			return err
		}
		return do(ctx, ws, args[1:])
	})
}
