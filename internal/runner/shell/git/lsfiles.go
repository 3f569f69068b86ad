package git

import (
	"fmt"
	"slices"
)

func runLsFiles(r *repo, args []string) error {
	flags := r.p.Flags()
	cached := flags.BoolP("cached", "c", false, "list the index")
	stage := flags.BoolP("stage", "s", false, "list it with modes and hashes")
	modified := flags.BoolP("modified", "m", false, "list the files that have changed")
	deleted := flags.BoolP("deleted", "d", false, "list those that are gone")
	others := flags.BoolP("others", "o", false, "list those that are not tracked")
	ignored := flags.BoolP("ignored", "i", false, "of those, only the ignored")
	standard := flags.Bool("exclude-standard", false, "heed .gitignore")
	fullName := flags.Bool("full-name", false, "give paths from the top")
	nul := flags.BoolP("z", "z", false, "end names with NUL")
	strict := flags.Bool("error-unmatch", false, "fail if a path matches nothing")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if *ignored && (!*others || !*standard || *cached || *stage) {
		return fatal("ls-files -i must be used here with -o and --exclude-standard, and without -c")
	}
	paths, err := r.pathspec(choose(flags.NArg() == 0, []string{"."}, flags.Args()))
	if err != nil {
		return err
	}
	w := r.work
	list := func(before, name string) {
		name = choose(*fullName, name, r.relative(name))
		r.printf("%s%s", before, choose(*nul, name+"\x00", r.quote(name)+"\n"))
	}
	if *others {
		found, err := w.search(search{paths: paths, withIgnored: *ignored || !*standard})
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(slices.Values(slices.Concat(found.ignored, choose(*ignored, nil, found.untracked)))) {
			list("", name)
		}
	}
	*cached = *cached || *stage || !*others && !*modified && !*deleted
	for _, name := range choose(*cached || *modified || *deleted, paths.among(sortedKeys(w.index)), nil) {
		staged := w.stagedAt(name)
		now := staged
		if *modified || *deleted {
			if now, err = w.current(name); err != nil {
				return err
			}
		}
		for _, wanted := range []bool{*cached, *deleted && !now.exists(), *modified && now != staged} {
			if wanted {
				list(choose(*stage, fmt.Sprintf("%s %s 0\t", staged.octal(), staged.id), ""), name)
			}
		}
	}
	return choose(*strict, paths.checkKnown(), nil)
}
