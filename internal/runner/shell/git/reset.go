package git

import (
	"cmp"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

const unstagedHeading = "Unstaged changes after reset:\n"

func runReset(r *repo, args []string) error {
	flags, mode := r.quietFlags(), "mixed"
	for name, help := range map[string]string{"soft": "move only HEAD", "mixed": "reset the index too", "hard": "reset the files too"} {
		onFlag(flags, name, "", help, func() { mode = name })
	}
	if err := r.parse(flags, args); err != nil {
		return err
	}
	// All that follows a revision is paths, even of files that are gone.
	if _, err := r.resolve(flags.Arg(0)); err == nil && flags.NArg() > 1 && flags.ArgsLenAtDash() < 0 {
		if err := r.parse(flags, slices.Insert(flags.Args(), 1, "--")); err != nil {
			return err
		}
	}
	revisions, words, errWords := r.revisionsAndPaths(flags)
	paths, errPaths := r.pathspec(words)
	head, errHead := r.head()
	target := revision{word: "HEAD", id: head.id}
	if len(revisions) == 1 {
		target = revisions[0]
	}
	switch err := cmp.Or(errWords, errPaths, errHead); {
	case err != nil:
		return err
	case len(revisions) > 1 || target.excluded:
		return usage("reset [--soft | --mixed | --hard] [<commit>] [--] [<path>...]")
	case paths != nil && mode != "mixed":
		return fatal("Cannot do %s reset with paths.", mode)
	case paths != nil:
		err = r.resetIndex(target.id, paths)
		if err != nil || r.quiet {
			return err
		}
		return r.printLocalChanges(hash{}, unstagedHeading)
	}
	return r.resetTo(head, target, mode)
}

func (r *repo) resetIndex(to hash, paths *pathspec) error {
	files, err := r.objects.snapshot(to)
	if err != nil {
		return err
	}
	return r.work.unstage(files, paths.among(r.work.pathsWith(files)))
}

func (r *repo) resetTo(head ref, target revision, mode string) (err error) {
	change := func() error {
		switch mode {
		case "soft":
			return nil
		case "mixed":
			return r.resetIndex(target.id, nil)
		}
		plan, err := r.work.discard(target.id)
		if err != nil {
			return err
		}
		return r.work.checkOut(plan)
	}
	if target.id.IsZero() && target.word == "HEAD" { // before the first commit
		return change()
	}
	if target.id, err = r.objects.peel(target.id, plumbing.CommitObject); err != nil {
		return err
	}
	if err := r.moveBranch(head, target.id, "reset: moving to "+target.word, change); err != nil || r.quiet || mode == "soft" {
		return err
	}
	if mode == "mixed" {
		return r.printLocalChanges(hash{}, unstagedHeading)
	}
	line, err := r.oneLine(target.id)
	r.printf("HEAD is now at %s\n", line)
	return err
}

// moveBranch is moveRefAfter for what HEAD is on. It leaves ORIG_HEAD where that was.
func (r *repo) moveBranch(head ref, to hash, why string, first func() error) error {
	return r.moveRefAfter(head, to, why, func() error {
		if err := first(); err != nil || head.id.IsZero() {
			return err
		}
		return r.replace(r.own("ORIG_HEAD"), head.id.String()+"\n")
	})
}
