package git

import (
	"cmp"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runPull(r *repo, args []string) error {
	f := &fetching{r: r, action: "pull"}
	flags := f.flags()
	f.addUpdateFlags(flags)
	onlyForward := flags.Bool("ff-only", r.settings.get("pull.ff") == "only", "fail unless it is a fast-forward")
	for _, name := range []string{"ff", "rebase", "no-rebase", "no-edit"} {
		flags.Bool(name, false, "no matter for a fast-forward")
	}
	if err := cmp.Or(r.parse(flags, args), r.refuseHooks("post-merge")); err != nil {
		return err
	}
	if !r.settings.isOn("pull.ff", r.settings.isOn("merge.ff", true)) && !*onlyForward {
		return program.Unsupported("a pull that makes a merge commit (try --ff-only)")
	}
	head, err := r.head()
	if err != nil {
		return err
	}
	if flags.NArg() < 2 && r.upstream(head.branch()) == "" {
		return fail(1, "There is no tracking information for the current branch.\nPlease specify which branch you want to merge with.\n\n    git pull <remote> <branch>")
	}
	if err := f.run(flags.Args()); err != nil {
		return err
	}
	if len(f.toMerge) != 1 {
		return fail(1, "There is not just one branch to merge among those that were fetched. Name it:\n\n    git pull <remote> <branch>")
	}
	to, err := r.objects.peel(f.toMerge[0].new, plumbing.CommitObject)
	if err != nil {
		return err
	}
	return r.fastForward(head, to, *onlyForward, "pull")
}

// fastForward is given the command, for the reflog.
func (r *repo) fastForward(head ref, to hash, onlyForward bool, command string) error {
	behind, errBehind := r.leadsTo(to, head.id)
	current, errCurrent := r.leadsTo(head.id, to)
	switch err := cmp.Or(errBehind, errCurrent); {
	case err != nil:
		return err
	case current:
		r.report("Already up to date.\n")
		return nil
	case !behind && !head.id.IsZero():
		return choose(onlyForward, fatal("Not possible to fast-forward, aborting."), program.Unsupported("a pull that is no fast-forward (the branches have diverged: try git merge @{upstream})"))
	case !head.id.IsZero():
		r.report("Updating %s..%s\n", r.short(head.id), r.short(to))
	}
	if r.work.lock == nil { // as during a fetch
		r.work = nil
	}
	if err := r.openWorkTree(true); err != nil {
		return err
	}
	plan, err := r.work.carryOver(head.id, to, "merge")
	if err == nil {
		err = r.moveBranch(head, to, command+": Fast-forward", func() error { return r.work.checkOut(plan) })
	}
	if err != nil || r.quiet || head.id.IsZero() {
		return err
	}
	r.printf("Fast-forward\n")
	return r.printOverview(head.id, to, true)
}
