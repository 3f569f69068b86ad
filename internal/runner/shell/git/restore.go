package git

import "cmp"

// sourceFiles gives the files of a revision, or of the index for "".
func (r *repo) sourceFiles(source string) (snapshot, hash, error) {
	if source == "" {
		return r.work.staged(), hash{}, nil
	}
	id, err := r.resolve(source)
	if err == nil {
		id, err = r.objects.treeOf(id)
	}
	if err != nil {
		return nil, id, orUnknown(err, fatal("could not resolve %s", source))
	}
	files, err := r.objects.snapshot(id)
	return files, id, err
}

// checkOutPaths is checkout with paths, which removes no file.
func (r *repo) checkOutPaths(source string, words []string, counting bool) error {
	files, tree, errSource := r.sourceFiles(source)
	paths, errPaths := r.pathspec(words)
	if err := cmp.Or(errSource, errPaths, r.refuseHooks("post-checkout")); err != nil {
		return err
	}
	plan, err := r.work.overwrite(files, paths.among(sortedKeys(files)))
	if err := cmp.Or(err, paths.checkKnown()); err != nil {
		return err
	}
	if err := r.work.checkOut(plan); err != nil || !counting {
		return err
	}
	r.remark("Updated %s from %s\n", plural(len(plan), "path"), choose(source == "", "the index", r.short(tree)))
	return nil
}

func runRestore(r *repo, args []string) error {
	flags := r.quietFlags()
	source := flags.StringP("source", "s", "", "take the content from this commit")
	staged := flags.BoolP("staged", "S", false, "restore the index")
	inTree := flags.BoolP("worktree", "W", false, "restore the files, as without -S")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		return fatal("you must specify path(s) to restore")
	}
	w := r.work
	*source = cmp.Or(*source, choose(*staged, "HEAD", ""))
	files, _, errSource := r.sourceFiles(*source)
	paths, errPaths := r.pathspec(flags.Args())
	if err := cmp.Or(errSource, errPaths, r.refuseHooks("post-checkout")); err != nil {
		return err
	}
	// What git add -N named has no content in the index to go back to.
	names := paths.among(choose(*source == "", sortedKeys(files), w.pathsWith(files)))
	if err := paths.checkKnown(); err != nil {
		return err
	}
	if *staged && !*inTree {
		return w.unstage(files, names)
	}
	plan, err := w.overwrite(files, names)
	if err == nil {
		err = w.apply(plan, *staged)
	}
	if err != nil {
		return err
	}
	return w.save()
}

// unstage gives some paths of the index what a snapshot has, and saves it.
func (w *workTree) unstage(files snapshot, names []string) error {
	for _, name := range names {
		if !validPath(name) {
			return invalidPath(name)
		}
		w.stage(name, files[name], nil)
	}
	return w.save()
}
