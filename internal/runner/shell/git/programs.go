// Package git is the shell backend's git. go-git reads and writes the formats (objects, packs, the index and the
// protocol). All that could lose work is done here, as git does it: go-git's own checkout removes untracked files,
// and it writes refs and the index in place.
//
// The repository:
//
//	repo.go        finding one, and what is refused about it
//	files.go       whole files, and locks
//	settings.go    config files; settings_edit.go changes them
//	objects.go     loose objects; packs.go has the packed ones
//	trees.go       trees as maps of paths
//	refs.go        refs; reflog.go reads their logs, and reflist.go lists them
//	upstream.go    what a branch follows
//	revisions.go   names for objects; history.go walks commits
//	identity.go    who and when
//
// The work tree:
//
//	index.go       the index
//	worktree.go    what the files hold; untracked.go finds the others
//	attributes.go  .gitattributes and line endings
//	pathspec.go    choosing paths, and printing them
//	update.go      changing the files without losing any
//	combine.go     joining two sets of changes, for merge, stash and pick.go's cherry-pick and revert
//
// changes.go, renames.go, lines.go, space.go and pickaxe.go find differences, and patch.go, diffstat.go and pretty.go
// print them and commits. transport.go and transport_http.go reach a remote, and refupdate.go judges what moves. plumbing.go has
// the small commands that scripts use. Each other file is the command of its name.
package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main { return map[string]program.Main{"git": run} }

// version is that of the git whose behavior this one has.
const version = "2.39.5"

// A need is what must be there before a command starts. Each includes those before it.
type need int

const (
	nothing need = iota
	aRepository
	aWorkTree
	theIndexLock
)

type command struct {
	run   func(r *repo, args []string) error
	needs need
}

func commands() map[string]command {
	return map[string]command{
		"add": {runAdd, theIndexLock}, "blame": {runBlame, aRepository}, "branch": {runBranch, aRepository},
		"checkout": {runCheckout, theIndexLock}, "clone": {runClone, nothing}, "commit": {runCommit, theIndexLock},
		"config": {runConfig, nothing}, "diff": {runDiff, aRepository}, "fetch": {runFetch, aRepository},
		"init": {runInit, nothing}, "log": {runLog, aRepository}, "ls-files": {runLsFiles, aWorkTree},
		"merge-base": {runMergeBase, aRepository}, "mv": {runMv, theIndexLock}, "pull": {runPull, aWorkTree},
		"push": {runPush, aRepository}, "reflog": {runReflog, aRepository}, "remote": {runRemote, aRepository},
		"reset": {runReset, theIndexLock}, "restore": {runRestore, theIndexLock}, "rev-parse": {runRevParse, aRepository},
		"rm": {runRm, theIndexLock}, "show": {runShow, aRepository}, "status": {runStatus, aWorkTree},
		"switch": {runSwitch, theIndexLock}, "tag": {runTag, aRepository},

		"apply": {runApply, aWorkTree}, "cat-file": {runCatFile, aRepository}, "check-ignore": {runCheckIgnore, aWorkTree},
		"cherry-pick": {runCherryPick, theIndexLock}, "clean": {runClean, aWorkTree}, "describe": {runDescribe, aRepository},
		"grep": {runGrep, aRepository}, "ls-tree": {runLsTree, aRepository}, "merge": {runMerge, theIndexLock},
		"rev-list": {runRevList, aRepository}, "revert": {runRevert, theIndexLock}, "stash": {runStash, aRepository},
		"symbolic-ref": {runSymbolicRef, aRepository},
	}
}

// A failure has its own exit status, and the whole of its message. Any other error is printed after "fatal: ", and
// ends git with 128.
type failure struct {
	exit int
	text string
}

func (f failure) Error() string { return f.text }

func fail(exit int, format string, args ...any) error {
	return failure{exit, fmt.Sprintf(format, args...)}
}

// fatal is an error in git's own words, which may be sentences.
func fatal(format string, args ...any) error { return fail(128, "fatal: "+format, args...) }

func usage(form string) error { return fail(129, "usage: git %s", form) }

func run(p *program.Process) int {
	r := &repo{p: p, dir: p.Dir, gitDirGiven: p.Env["GIT_DIR"], workTreeGiven: p.Env["GIT_WORK_TREE"]}
	defer r.close()
	err := r.dispatch(p.Args)
	if err == nil {
		return 0
	}
	ending := failure{128, "fatal: " + err.Error()}
	if errors.As(err, &ending); ending.text != "" {
		fmt.Fprintln(p.Stderr, ending.text)
	}
	return ending.exit
}

func (r *repo) dispatch(args []string) error {
	flags := r.p.Flags()
	flags.SetInterspersed(false)
	flags.FuncP("C", "C", "run in this folder", r.changeDir)
	flags.FuncP("c", "c", "set a setting, as name=value", r.override)
	flags.StringVar(&r.gitDirGiven, "git-dir", r.gitDirGiven, "the repository")
	flags.StringVar(&r.workTreeGiven, "work-tree", r.workTreeGiven, "the work tree")
	flags.BoolVar(&r.literalPaths, "literal-pathspecs", r.p.Env["GIT_LITERAL_PATHSPECS"] == "1", "paths are not patterns")
	flags.BoolVar(&r.noRefresh, "no-optional-locks", r.p.Env["GIT_OPTIONAL_LOCKS"] == "0", "status writes nothing")
	flags.BoolP("no-pager", "P", false, "there is no pager")
	showVersion := flags.BoolP("version", "v", false, "print the version")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if *showVersion || flags.Arg(0) == "version" {
		r.printf("git version %s (durafs)\n", version)
		return nil
	}
	all := commands()
	names := strings.Join(sortedKeys(all), ", ")
	if flags.NArg() == 0 {
		return fail(1, "usage: git [-C <path>] [-c <name>=<value>] <command> [<args>]\nThe commands are %s.", names)
	}
	c, known := all[flags.Arg(0)]
	if !known {
		return fail(128, "fatal: %v\nThe commands are %s.", program.Unsupported("%q", "git "+flags.Arg(0)), names)
	}
	if err := r.prepare(c.needs); err != nil {
		return err
	}
	return c.run(r, flags.Args()[1:])
}

// parse reads a command's options. It ends the command for an unknown one, and after --help.
func (r *repo) parse(flags *pflag.FlagSet, args []string) error {
	err := flags.Parse(args)
	var unknown *pflag.NotExistError
	var invalid *pflag.InvalidValueError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pflag.ErrHelp):
		r.printf("The options are:\n%s", flags.FlagUsages())
		return failure{exit: 129}
	case errors.As(err, &unknown) && unknown.GetSpecifiedShortnames() != "":
		err = program.Unsupported("git's option %q", "-"+unknown.GetSpecifiedName())
	case errors.As(err, &unknown):
		err = program.Unsupported("git's option %q", "--"+unknown.GetSpecifiedName())
	case errors.As(err, &invalid) && errors.As(err, new(failure)):
		return invalid.Unwrap()
	}
	return fail(129, "error: %v", err)
}

// optional adds an option whose value must follow "=", and is otherwise the one implied.
func optional(flags *pflag.FlagSet, name, short, implied, help string) *string {
	value := flags.StringP(name, short, "", help)
	flags.Lookup(name).NoOptDefVal = implied
	return value
}

// onFlag adds an option without a value, for where the order of options matters.
func onFlag(flags *pflag.FlagSet, name, short, help string, do func()) {
	flags.BoolFuncP(name, short, help, func(string) error { do(); return nil })
}

// aroundDashes splits the operands at "--". Without one, all come before.
func aroundDashes(flags *pflag.FlagSet) (before, after []string, found bool) {
	if at := flags.ArgsLenAtDash(); at >= 0 {
		return flags.Args()[:at], flags.Args()[at:], true
	}
	return flags.Args(), nil, false
}

// printf leaves a failed write for the shell to report.
func (r *repo) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(r.p.Stdout, format, args...); err != nil {
		r.outputFailed = true
	}
}

// report prints on standard output, and remark on standard error, unless the command was told to be quiet.
func (r *repo) report(format string, args ...any) { r.unlessQuiet(r.p.Stdout, format, args) }
func (r *repo) remark(format string, args ...any) { r.unlessQuiet(r.p.Stderr, format, args) }

func (r *repo) unlessQuiet(w io.Writer, format string, args []any) {
	if !r.quiet {
		fmt.Fprintf(w, format, args...)
	}
}

func (r *repo) warn(format string, args ...any) { fmt.Fprintf(r.p.Stderr, format+"\n", args...) }

// quietFlags returns a set of options that has -q.
func (r *repo) quietFlags() *pflag.FlagSet {
	flags := r.p.Flags()
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print only errors")
	return flags
}

// sortedKeys returns the keys that any of some maps has.
func sortedKeys[K cmp.Ordered, V any](all ...map[K]V) (keys []K) {
	for _, m := range all {
		for key := range m {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
