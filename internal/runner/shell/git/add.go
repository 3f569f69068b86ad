package git

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runAdd(r *repo, args []string) error {
	flags := r.p.Flags()
	all := flags.BoolP("all", "A", false, "add the whole work tree")
	onlyTracked := flags.BoolP("update", "u", false, "add only what is tracked")
	force := flags.BoolP("force", "f", false, "add ignored files too")
	dryRun := flags.BoolP("dry-run", "n", false, "only say what would be added")
	verbose := flags.BoolP("verbose", "v", false, "say what is added")
	intent := flags.BoolP("intent-to-add", "N", false, "add only the names")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() == 0 && !*all && !*onlyTracked {
		return fail(0, "Nothing specified, nothing added.\nhint: Maybe you wanted to say 'git add .'?")
	}
	w := r.work
	paths, err := r.pathspec(flags.Args())
	if err != nil {
		return err
	}
	names := paths.among(sortedKeys(w.index))
	var ignored []string
	if !*onlyTracked {
		var added []string
		if added, ignored, err = w.newFiles(paths, *force); err != nil {
			return err
		}
		names = append(names, added...)
	}
	if err := w.checkUsed(paths); err != nil {
		return err
	}
	for _, name := range names {
		before := w.stagedAt(name)
		now, err := w.current(name)
		switch {
		case err != nil || *dryRun:
		case *intent && now.exists():
			err = w.intendToAdd(name, now)
		default:
			err = w.add(name)
		}
		if err != nil {
			return err
		}
		if now != before && (*verbose || *dryRun) {
			r.printf("%s '%s'\n", choose(now.exists(), "add", "remove"), name)
		}
	}
	if !*dryRun {
		w.dropReplaced(names)
		err = w.save()
	}
	if err != nil || len(ignored) == 0 {
		return err
	}
	return fail(1, "The following paths are ignored by one of your .gitignore files:\n%s\nhint: Use -f if you really want to add them.\n"+
		"hint: Turn this message off by running\nhint: \"git config advice.addIgnoredFile false\"", strings.Join(ignored, "\n"))
}

// newFiles lists the untracked files to add, and the ignored paths that were asked for by name.
func (w *workTree) newFiles(paths *pathspec, force bool) (names, ignored []string, err error) {
	notTracked := paths.unused()
	found, err := w.search(search{paths: paths, withIgnored: force})
	if err != nil {
		return nil, nil, err
	}
	names = slices.Concat(found.untracked, found.ignored)
	slices.Sort(names)
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			return nil, nil, program.Unsupported("adding %q, which is another repository (put it in .gitignore)", name)
		}
	}
	for _, p := range choose(force, nil, notTracked) {
		name := strings.TrimSuffix(p.name, "/")
		for _, step := range append(slices.Collect(parents(name)), name) {
			if info, _ := w.stat(step); info != nil {
				if is, _ := w.isIgnored(step, info.IsDir()); is { // the search has read the rules
					ignored = append(ignored, step)
					break
				}
			}
		}
	}
	slices.Sort(ignored)
	return names, slices.Compact(ignored), nil
}

// checkUsed fails for a pattern that names nothing at all.
func (w *workTree) checkUsed(paths *pathspec) error {
	for _, p := range paths.unused() {
		name := strings.TrimSuffix(p.name, "/")
		for dir := range parents(name) {
			if info, _ := w.stat(dir); info != nil && !info.IsDir() && !info.Mode().IsRegular() {
				return fatal("pathspec '%s' is beyond a symbolic link", p.word)
			}
		}
		if info, err := w.stat(name); info == nil && name != "" {
			return choose(err != nil, err, fatal("pathspec '%s' did not match any files", p.word))
		}
	}
	return nil
}

func (w *workTree) intendToAdd(name string, e entry) (err error) {
	if w.index[name] != nil {
		return nil
	}
	if !validPath(name) {
		return invalidPath(name)
	}
	e.id, err = w.r.objects.write(plumbing.BlobObject, nil)
	w.stage(name, e, nil)
	w.index[name].IntentToAdd = true
	return err
}

// dropReplaced takes out of the index the files that have become folders of some paths.
func (w *workTree) dropReplaced(names []string) {
	for _, name := range names {
		for dir := range parents(name) {
			if w.index[name] != nil {
				delete(w.index, dir)
			}
		}
	}
}
