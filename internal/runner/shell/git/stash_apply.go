package git

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"
)

func (r *repo) applyStash(args []string, thenDrop bool) error {
	flags := r.quietFlags()
	withIndex := flags.Bool("index", false, "stage what was staged")
	s, err := r.chosenStash(flags, args)
	if err != nil {
		return err
	}
	if err := r.bringBack(s.Commit, *withIndex); err != nil {
		return fail(1, "%v\nThe stash entry is kept in case you need it again.", err)
	}
	if !r.quiet {
		now, err := r.work.status(nil, "", false)
		if err == nil {
			err = now.printLong("No commits yet")
		}
		if err != nil {
			return err
		}
	}
	if thenDrop {
		return r.dropStash(s)
	}
	return nil
}

// bringBack adds a stash's changes to the files. Of those, only new files are staged, unless withIndex is set.
func (r *repo) bringBack(stash *object.Commit, withIndex bool) error {
	w, base := r.work, stash.ParentHashes[0]
	ours, err := r.objects.writeTree(w.staged())
	if err != nil {
		return err
	}
	tree, err := r.combine(base, ours, stash.Hash)
	if err != nil {
		return err
	}
	plan, errPlan := w.carryOver(ours, tree, "merge")
	toStage, errIndex := r.stagedAgain(stash, ours, plan, withIndex)
	untracked, errUntracked := r.stashedUntracked(stash, plan)
	if err := cmp.Or(errPlan, errIndex, errUntracked); err != nil {
		return err
	}
	if baseTree, _ := r.objects.treeOf(base); baseTree == stash.TreeHash {
		r.printf("Already up to date.\n")
	}
	maps.Copy(plan, untracked)
	if err := w.apply(plan, false); err != nil {
		return err
	}
	return w.unstage(toStage, sortedKeys(toStage))
}

// stagedAgain gives the entries that a stash sets in the index, whose tree is ours.
func (r *repo) stagedAgain(stash *object.Commit, ours hash, plan update, withIndex bool) (snapshot, error) {
	entries := snapshot{}
	if withIndex {
		tree, err := r.combine(stash.ParentHashes[0], ours, stash.ParentHashes[1])
		if err != nil {
			return nil, err
		}
		changes, err := r.compareTrees(ours, tree, nil)
		for _, c := range changes {
			entries[c.to.name] = c.to.entry
		}
		return entries, err
	}
	// A new file takes the place of a removed one that is its folder, or that lies in it.
	folders := foldersOf(plan)
	for name, e := range plan {
		displaced := folders[name] || slices.ContainsFunc(slices.Collect(parents(name)), func(dir string) bool { return plan[dir].exists() })
		if !r.work.stagedAt(name).exists() || displaced {
			entries[name] = e
		}
	}
	return entries, nil
}

func (r *repo) stashedUntracked(stash *object.Commit, plan update) (snapshot, error) {
	if len(stash.ParentHashes) < 3 {
		return nil, nil
	}
	files, err := r.objects.snapshot(stash.ParentHashes[2])
	for _, name := range sortedKeys(files) {
		if info, err := r.work.stat(name); err != nil || info != nil || plan[name].exists() {
			return nil, cmp.Or(err, fail(1, "%s already exists, no checkout\nerror: could not restore untracked files from stash", name))
		}
	}
	return files, err
}
