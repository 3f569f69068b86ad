package git

import (
	"fmt"
	"strings"
)

func runRm(r *repo, args []string) error {
	flags := r.quietFlags()
	cached := flags.Bool("cached", false, "keep the files")
	force := flags.BoolP("force", "f", false, "remove files that have changes")
	recursive := flags.BoolP("r", "r", false, "remove folders")
	dryRun := flags.BoolP("dry-run", "n", false, "only say what would be removed")
	ignoreUnmatched := flags.Bool("ignore-unmatch", false, "a path may match nothing")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	w := r.work
	paths, err := r.pathspec(flags.Args())
	if paths == nil {
		return choose(err != nil, err, fatal("No pathspec was given. Which files should I remove?"))
	}
	names := paths.among(sortedKeys(w.index))
	for _, p := range paths.included {
		if !p.used && !*ignoreUnmatched {
			return fatal("pathspec '%s' did not match any files", p.word)
		}
		if p.used && p.glob == nil && w.index[p.name] == nil && !*recursive {
			return fatal("not removing '%s' recursively without -r", p.word)
		}
	}
	if !*force {
		if err := w.checkRemovable(names, *cached); err != nil {
			return err
		}
	}
	plan := update{}
	for _, name := range names {
		r.report("rm '%s'\n", name)
		if w.stage(name, entry{}, nil); !*cached {
			plan[name] = entry{}
		}
	}
	if *dryRun {
		return nil
	}
	return w.checkOut(plan)
}

// checkRemovable fails if some content would be left nowhere.
func (w *workTree) checkRemovable(names []string, cached bool) error {
	head, err := w.r.head()
	if err != nil {
		return err
	}
	committed, err := w.r.objects.snapshot(head.id)
	if err != nil {
		return err
	}
	var both, staged, local []string
	for _, name := range names {
		now, err := w.current(name)
		isStaged, isLocal := w.stagedAt(name) != committed[name], now != w.stagedAt(name)
		switch {
		case err != nil:
			return err
		case !now.exists() || cached && w.index[name].IntentToAdd:
		case isStaged && isLocal:
			both = append(both, name)
		case isStaged && !cached:
			staged = append(staged, name)
		case isLocal && !cached:
			local = append(local, name)
		}
	}
	var lines []string
	add := func(names []string, what, advice string) {
		if len(names) > 0 {
			lines = append(lines, fmt.Sprintf("error: the following %s %s:\n    %s\n(use %s-f to force removal)",
				choose(len(names) == 1, "file has", "files have"), what, strings.Join(names, "\n    "), advice))
		}
	}
	add(both, "staged content different from both the\nfile and the HEAD", "")
	add(staged, "changes staged in the index", "--cached to keep the file, or ")
	add(local, "local modifications", "--cached to keep the file, or ")
	return choose(lines == nil, nil, fail(1, "%s", strings.Join(lines, "\n")))
}
