package git

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

func validBranch(name string) bool {
	return validRef(heads+name) && name != "HEAD" && !strings.HasPrefix(name, "-")
}

// vacantBranch reads a branch that is about to be made, or replaced if that is allowed.
func (r *repo) vacantBranch(name string, replace bool) (ref, error) {
	if !validBranch(name) {
		return ref{}, fatal("'%s' is not a valid branch name", name)
	}
	old, err := r.ref(heads + name)
	if err == nil && !old.id.IsZero() && !replace {
		err = fatal("a branch named '%s' already exists", name)
	}
	return old, cmp.Or(err, r.refuseIfElsewhere(heads+name))
}

func branchNote(old ref, start string) string {
	return choose(old.id.IsZero(), "branch: Created from ", "branch: Reset to ") + start
}

// followStart makes a new branch follow the remote branch that it starts from, or if asked any branch.
func (r *repo) followStart(branch, start string, always bool) error {
	start, err := r.expand(start)
	if err != nil {
		return err
	}
	_, found, err := r.findRef(start)
	remote, source := r.sourceOf(found.name)
	if err != nil || remote == "" || !always && (remote == "." || !r.settings.isOn("branch.autosetupmerge", true)) {
		return err
	}
	return r.setUpstream(branch, remote, source)
}

func runBranch(r *repo, args []string) error {
	flags, list := r.quietFlags(), &refListing{r: r}
	list.addFlags(flags)
	force := flags.BoolP("force", "f", false, "replace or delete a branch whatever it has")
	deleting := flags.BoolP("delete", "d", false, "delete branches")
	moving := flags.BoolP("move", "m", false, "rename a branch")
	onFlag(flags, "D", "D", "the same as -df", func() { *deleting, *force = true, true })
	onFlag(flags, "M", "M", "the same as -mf", func() { *moving, *force = true, true })
	remote := flags.BoolP("remotes", "r", false, "take the remotes' branches")
	all := flags.BoolP("all", "a", false, "list both kinds")
	verbose := flags.CountP("verbose", "v", "list each one's commit, and twice its upstream")
	current := flags.Bool("show-current", false, "print the current branch")
	upstream := flags.StringP("set-upstream-to", "u", "", "follow this branch")
	unset := flags.Bool("unset-upstream", false, "follow none")
	track := flags.BoolP("track", "t", false, "follow the starting point")
	noTrack := flags.Bool("no-track", false, "do not follow it")
	err := r.parse(flags, impliedHead(args))
	head, errHead := r.head()
	switch names := flags.Args(); {
	case err != nil || errHead != nil:
		return cmp.Or(err, errHead)
	case *current:
		r.printf("%s", choose(head.branch() == "", "", head.branch()+"\n"))
		return nil
	case *deleting:
		return r.deleteBranches(names, choose(*remote, remotes, heads), head, *force || *remote)
	case *moving && len(names) == 1:
		return r.renameBranch(head.branch(), names[0], head, *force)
	case *moving && len(names) == 2:
		return r.renameBranch(names[0], names[1], head, *force)
	case *upstream != "" || *unset:
		return r.changeUpstream(cmp.Or(flags.Arg(0), head.branch()), *upstream)
	case !*moving && (len(names) == 0 || list.asked()):
		return list.printBranches(names, head, *all || !*remote, *all || *remote, *verbose)
	case *moving || len(names) > 2 || *all || *remote:
		return usage("branch [-f] <name> [<start>] | -m [<old>] <new> | -d <name>... | [-a | -r] [--list <pattern>...]")
	}
	start := cmp.Or(flags.Arg(1), head.branch(), "HEAD")
	if err := r.createBranch(flags.Arg(0), start, head, *force); err != nil || *noTrack {
		return err
	}
	return r.followStart(flags.Arg(0), start, *track)
}

func (r *repo) replaceableBranch(name string, head ref, force bool) (ref, error) {
	old, err := r.vacantBranch(name, force)
	if err == nil && old.name == head.name && !old.id.IsZero() && r.top != "" {
		err = fatal("cannot force update the branch '%s' checked out at '%s'", name, r.top)
	}
	return old, err
}

func (r *repo) createBranch(name, start string, head ref, force bool) error {
	old, err := r.replaceableBranch(name, head, force)
	if err != nil {
		return err
	}
	id, err := r.resolveCommit(start)
	if err != nil {
		return orUnknown(err, fatal("not a valid object name: '%s'", start))
	}
	return r.moveRef(old, id, branchNote(old, start))
}

func (r *repo) changeUpstream(branch, upstream string) error {
	if found, err := r.ref(heads + branch); err != nil || found.id.IsZero() {
		return cmp.Or(err, fatal("branch '%s' does not exist", branch))
	}
	section := "branch." + branch + "."
	if upstream == "" {
		if r.settings.get(section+"merge") == "" {
			return fatal("Branch '%s' has no upstream information", branch)
		}
		return r.configure(removing(func(s setting) bool { return s.key == section+"remote" || s.key == section+"merge" }))
	}
	_, found, err := r.findRef(upstream)
	remote, source := r.sourceOf(found.name)
	if err != nil || remote == "" {
		return cmp.Or(err, fatal("the requested upstream branch '%s' does not exist", upstream))
	}
	return r.setUpstream(branch, remote, source)
}

// eachOf does something for each name, even after one has failed with a message.
func (r *repo) eachOf(names []string, do func(name string) error) (result error) {
	for _, name := range names {
		var f failure
		if err := do(name); errors.As(err, &f) {
			r.warn("%s", f.text)
			result = failure{exit: 1}
		} else if err != nil {
			return err
		}
	}
	return result
}

func (r *repo) deleteBranches(names []string, prefix string, head ref, force bool) error {
	if len(names) == 0 {
		return fatal("branch name required")
	}
	kind := choose(prefix == remotes, "remote-tracking branch", "branch")
	return r.eachOf(names, func(name string) error {
		old, err := r.ref(prefix + name)
		old.name = prefix + name // and not what it points to
		switch {
		case err != nil || old.id.IsZero():
			return cmp.Or(err, fail(1, "error: %s '%s' not found.", kind, name))
		case old.name == head.name && r.top != "":
			return fail(1, "error: Cannot delete branch '%s' checked out at '%s'", name, r.top)
		case !force:
			err = r.checkMerged(old, head)
		}
		if err := cmp.Or(err, r.refuseIfElsewhere(old.name)); err != nil {
			return err
		}
		if err := r.deleteRef(old); err != nil {
			return err
		}
		r.report("Deleted %s %s (was %s).\n", kind, name, r.short(old.id))
		return r.configure(removingSection("branch." + old.branch() + "."))
	})
}

// checkMerged fails unless a branch's upstream, or else HEAD, has all of it.
func (r *repo) checkMerged(branch, head ref) error {
	upstream, err := r.ref(r.upstream(branch.branch()))
	if err != nil {
		return err
	}
	merged, err := r.leadsTo(cmp.Or(upstream.id, head.id), branch.id)
	if err != nil || merged {
		return err
	}
	return fail(1, "error: The branch '%s' is not fully merged.\nIf you are sure you want to delete it, run 'git branch -D %[1]s'.", branch.branch())
}

// renameBranch makes the new ref before it deletes the old, so that a kill leaves both.
func (r *repo) renameBranch(from, to string, head ref, force bool) error {
	old, err := r.ref(heads + from)
	switch {
	case err != nil || old.id.IsZero() && old.name != head.name:
		return cmp.Or(err, fatal("No branch named '%s'.", from))
	case from == to:
		return nil
	}
	target, err := r.replaceableBranch(to, head, force)
	if err := cmp.Or(err, r.refuseIfElsewhere(old.name)); err != nil {
		return err
	}
	why := fmt.Sprintf("Branch: renamed %s to %s", old.name, target.name)
	if !old.id.IsZero() {
		if err := r.copyBranch(old, target, why); err != nil {
			return err
		}
	}
	if old.name == head.name {
		err = r.replace(r.own("HEAD"), "ref: "+target.name+"\n")
	}
	if err == nil && old.name == head.name && !old.id.IsZero() { // two lines, as git has, so that HEAD@{n} agrees
		err = cmp.Or(r.logMove("HEAD", old.id, hash{}, why), r.logMove("HEAD", hash{}, old.id, why))
	}
	if err == nil && !old.id.IsZero() {
		err = r.deleteRef(old)
	}
	if err != nil {
		return err
	}
	return r.configure(renamingSection("branch."+from+".", "branch."+to+"."))
}

// copyBranch copies a branch with its log.
func (r *repo) copyBranch(old, target ref, why string) error {
	log, err := r.read(r.own("logs/" + old.name))
	if err != nil {
		return err
	}
	return r.moveRefAfter(target, old.id, why, func() error {
		r.removeEmptyFolder(r.own("logs/" + target.name))
		return r.replace(r.own("logs/"+target.name), string(log))
	})
}
