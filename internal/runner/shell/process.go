package shell

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"strings"
	"syscall"

	"github.com/ewhauser/gbash/commands"

	"github.com/durafs/durafs/internal/runner/shell/archive"
	"github.com/durafs/durafs/internal/runner/shell/awk"
	"github.com/durafs/durafs/internal/runner/shell/basics"
	"github.com/durafs/durafs/internal/runner/shell/compare"
	"github.com/durafs/durafs/internal/runner/shell/curl"
	"github.com/durafs/durafs/internal/runner/shell/find"
	"github.com/durafs/durafs/internal/runner/shell/git"
	"github.com/durafs/durafs/internal/runner/shell/jq"
	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/search"
	"github.com/durafs/durafs/internal/runner/shell/sed"
)

// programs are our own tools. Each takes the place of gbash's of the same name.
func programs() map[string]program.Main {
	all := map[string]program.Main{}
	for _, some := range []map[string]program.Main{
		archive.Programs(), awk.Programs(), basics.Programs(), compare.Programs(), curl.Programs(), find.Programs(), git.Programs(),
		jq.Programs(), search.Programs(), sed.Programs(),
	} {
		maps.Copy(all, some)
	}
	return all
}

// command makes a program into a command of gbash.
func (n *namespace) command(name string, main program.Main) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		exit := main(&program.Process{
			Ctx: ctx, Name: name, Args: inv.Args, Env: inv.Env, Dir: inv.Cwd, Umask: fs.ModePerm &^ callerOf(ctx).mask(fs.ModePerm),
			Stdin: inv.Stdin, Stdout: inv.Stdout, Stderr: inv.Stderr, OutputFile: redirectPath(inv.Stdout),
			HasInput: func() bool { return hasInput(inv.Stdin) },
			Files:    processFiles{n, ctx, inv}, Network: n.network,
			Start: func(child program.Child) (int, error) { return n.start(ctx, inv, child) },

			Fallback: func() int { return fallBack(ctx, inv, name) },
		})
		if exit != 0 {
			return &commands.ExitError{Code: exit}
		}
		return nil
	}
}

func (n *namespace) start(ctx context.Context, inv *commands.Invocation, child program.Child) (int, error) {
	dir := cmp.Or(child.Dir, inv.Cwd)
	if !path.IsAbs(dir) {
		dir = path.Join(inv.Cwd, dir)
	}
	if err := lookUp(processFiles{n, ctx, inv}, child.Args[0], dir, inv.Env["PATH"]); err != nil {
		return 0, err
	}
	if child.Stdin == nil {
		child.Stdin = noInput{}
	}
	env := maps.Clone(inv.Env)
	env["PWD"] = dir
	result, err := inv.Exec(ctx, &commands.ExecutionRequest{
		Command: child.Args, WorkDir: dir, Env: env, ReplaceEnv: true,
		Stdin: child.Stdin, Stdout: child.Stdout, Stderr: child.Stderr,
	})
	if err != nil {
		return 0, err
	}
	return result.ExitCode, nil
}

// lookUp says why a command cannot start, which gbash would give only as an exit status that the command might too.
func lookUp(files program.Files, name, dir, searchPath string) error {
	folders := strings.Split(cmp.Or(searchPath, "/bin"), ":")
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	failure := program.ErrNotFound
	for _, folder := range folders {
		candidate := path.Join(folder, name)
		if !path.IsAbs(candidate) {
			candidate = dir + "/" + candidate
		}
		if info, err := files.Stat(candidate); err == nil && name != "" {
			if !info.IsDir() && info.Mode()&0o111 != 0 {
				return nil
			}
			failure = fail(name, syscall.EACCES)
		}
	}
	return failure
}
