package git

import (
	"cmp"
	"fmt"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runInit(r *repo, args []string) error {
	flags := r.quietFlags()
	branch := flags.StringP("initial-branch", "b", "", "the name of the first branch")
	bare := flags.Bool("bare", false, "make no work tree")
	format := flags.String("object-format", "sha1", "only sha1")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if *format != "sha1" {
		return program.Unsupported("a repository with --object-format=%s", *format)
	}
	if flags.NArg() > 1 {
		return usage("init [-q] [--bare] [-b <branch>] [<directory>]")
	}
	r.dir = r.abs(flags.Arg(0))
	r.gitDir = r.abs(cmp.Or(r.gitDirGiven, choose(*bare, ".", ".git")))
	if r.isGitDir(r.gitDir) {
		if *branch != "" {
			r.warn("warning: re-init: ignored --initial-branch=%s", *branch)
		}
		r.report("Reinitialized existing Git repository in %s/\n", r.gitDir)
		return nil
	}
	if *branch == "" && r.settings.get("init.defaultbranch") == "" {
		r.remark("hint: Using 'master' as the name for the initial branch. Choose another with -b, or 'git branch -m <name>'.\n")
	}
	if err := r.create(*branch, *bare || r.gitDirGiven != "" && r.workTreeGiven == "" && r.gitDir != r.abs(".git")); err != nil {
		return err
	}
	r.report("Initialized empty Git repository in %s/\n", r.gitDir)
	return nil
}

// create lays out gitDir. HEAD, which makes it a repository, comes last.
func (r *repo) create(branch string, bare bool) error {
	branch = cmp.Or(branch, r.settings.get("init.defaultbranch"), "master")
	if !validBranch(branch) {
		return fatal("invalid initial branch name: '%s'", branch)
	}
	if err := r.refuseSettings(`init\.templatedir`); err != nil {
		return err
	}
	for _, dir := range []string{"hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"} {
		if err := r.p.Files.MkdirAll(r.own(dir), 0o777); err != nil {
			return pathError(r.own(dir), err)
		}
	}
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = %t\n", bare)
	if !bare {
		config += "\tlogallrefupdates = true\n"
	}
	for _, file := range [][2]string{{"config", config}, {"HEAD", "ref: " + heads + branch + "\n"}} {
		if !r.exists(r.own(file[0])) {
			if err := r.replace(r.own(file[0]), file[1]); err != nil {
				return err
			}
		}
	}
	return nil
}
