package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

// The descriptors of a supervisor. Its standard error is not the job's, so that a
// failure to start is never taken for the command's output.
const (
	scriptFD = 3 + iota // the launcher's script
	stderrFD            // the job's standard error
	infoFD              // where the supervisor names the launcher
	inputFD             // the first of the plan's inputs
)

// maxArgument is Linux's MAX_ARG_STRLEN, less the NUL.
const maxArgument = 128<<10 - 1

func launcher() []string { return []string{"/bin/sh", fmt.Sprint("/dev/fd/", scriptFD)} }

func checkJob(job runner.Job) error {
	if strings.ContainsRune(job.Source, 0) {
		return errors.New("the command has a NUL byte, which sh cannot take: send such data on standard input")
	}
	for _, pair := range job.Env {
		name, value, ok := strings.Cut(pair, "=")
		switch {
		case !ok || !isShellName(name):
			return fmt.Errorf("sh cannot take the environment variable %q: write NAME=VALUE, with a name of letters, digits and _ that starts with no digit", name)
		case strings.ContainsRune(value, 0) || len(pair) > maxArgument:
			return fmt.Errorf("the environment variable %s has a NUL byte or is over 128 KiB: send such data on standard input", name)
		}
	}
	return nil
}

func isShellName(name string) bool {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}

// script is what the launcher runs. It writes a NUL to the supervisor's standard error
// just before the command starts; if the daemon has died by then, that fails and ends it.
// A script that is cut short lacks its closing parenthesis, so no part of the command runs.
func script(pl *plan, v view, job runner.Job) string {
	var b strings.Builder
	b.WriteString("\numask 022\n") // bwrap may take the first byte
	// Git distrusts a repository of another owner, whose hooks can do no more here than the command can.
	fmt.Fprintf(&b, "printf '[safe]\\n\\tdirectory = *\\n' >%s\n", rawtext.ShellWord(filepath.Join(home(pl.temp), ".gitconfig")))
	fmt.Fprintf(&b, "cd -P %s || exit\nunset OLDPWD\n", rawtext.ShellWord(pl.workspace))
	if job.Terminal != nil {
		b.WriteString(terminalScript(pl))
	}
	fmt.Fprintf(&b, "(\nprintf '\\000' >&2 || exit\nexec 2>&%d %[1]d>&- %d<&-\n", stderrFD, scriptFD)
	defaults := []string{"PATH=" + searchPath(v.extra), "HOME=" + home(pl.temp), "TMPDIR=" + pl.temp, "LANG=" + language}
	for _, pair := range slices.Concat(defaults, pl.env, job.Env) {
		fmt.Fprintf(&b, "export %s\n", rawtext.ShellWord(pair))
	}
	if len(job.Source) <= maxArgument {
		fmt.Fprintf(&b, "exec /bin/sh -c -- %s sh\n", rawtext.ShellWord(job.Source))
	} else {
		fmt.Fprintf(&b, "eval %s\n", rawtext.ShellWord(" "+job.Source))
	}
	b.WriteString(")\nexit $?\n")
	return b.String()
}

// terminalScript readies the launcher to lead a terminal's session. It shares the foreground with
// the command, so it must outlive the signals that are meant for that. A subshell has no traps.
func terminalScript(pl *plan) string {
	text := "trap : INT QUIT HUP TERM USR1 USR2\nexport TERM=xterm-256color\n"
	if pl.namespaced {
		// bwrap has made it a session's leader, which Linux gives the first terminal that it opens.
		text += ": <>/proc/self/fd/1\n"
	}
	return text
}

// searchPath puts the configured paths first, so that their programs win.
func searchPath(paths []string) string {
	var dirs []string
	for _, path := range paths {
		if base := filepath.Base(path); base != "bin" && base != "sbin" {
			path = filepath.Join(path, "bin")
		}
		dirs = append(dirs, path)
	}
	dirs = slices.DeleteFunc(append(dirs, toolchains()...), func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil || strings.Contains(dir, ":")
	})
	return strings.Join(append(dirs, "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"), ":")
}
