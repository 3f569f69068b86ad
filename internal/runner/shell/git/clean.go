package git

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
)

// A cleaning finds what git clean removes.
type cleaning struct {
	w                    *workTree
	paths                *pathspec
	tracked              map[string]bool // the folders of the index
	folders, withIgnored bool
}

func runClean(r *repo, args []string) error {
	c, flags := &cleaning{w: r.work, tracked: foldersOf(r.work.index)}, r.quietFlags()
	force := flags.BoolP("force", "f", !r.settings.isOn("clean.requireforce", true), "remove the files")
	dryRun := flags.BoolP("dry-run", "n", false, "only say what would be removed")
	flags.BoolVarP(&c.folders, "d", "d", false, "untracked folders too")
	flags.BoolVarP(&c.withIgnored, "x", "x", false, "ignored files too")
	err := r.parse(flags, args)
	if err != nil || !*force && !*dryRun {
		return cmp.Or(err, fatal("clean.requireForce defaults to true and neither -n nor -f given; refusing to clean"))
	}
	c.folders = c.folders || flags.NArg() > 0
	if c.paths, err = r.pathspec(choose(flags.NArg() == 0, []string{"."}, flags.Args())); err != nil {
		return err
	}
	names, _, err := c.inFolder("")
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if !*dryRun {
			if err := r.p.Files.RemoveAll(r.work.abs(strings.TrimSuffix(name, "/"))); err != nil {
				return fail(1, "warning: failed to remove %s: %v", r.relative(name), err)
			}
		}
		r.report("%s %s\n", choose(*dryRun, "Would remove", "Removing"), r.quote(r.relative(name)))
	}
	return nil
}

// inFolder lists what goes from a folder, and says whether that is all that it has.
func (c *cleaning) inFolder(dir string) (names []string, all bool, err error) {
	infos, err := c.w.list(dir)
	if err != nil {
		return nil, false, err
	}
	all = true
	for _, info := range infos {
		some, whole, err := c.at(join(dir, info.Name()), info)
		if err != nil {
			return nil, false, err
		}
		names, all = append(names, some...), all && whole
	}
	return names, all, nil
}

// at is inFolder for any path. Another repository always stays.
func (c *cleaning) at(name string, info fs.FileInfo) (names []string, whole bool, err error) {
	w := c.w
	if info.Name() == ".git" || w.abs(name) == w.r.gitDir || w.stagedAt(name).exists() {
		return nil, false, nil
	}
	if ignored, err := w.isIgnored(name, info.IsDir()); err != nil || ignored && !c.withIgnored {
		return nil, false, err
	}
	if !info.IsDir() {
		whole = w.modeOf(name, info) != 0 && c.paths.matches(name)
		return choose(whole, []string{name}, nil), whole, nil
	}
	stays := c.tracked[name] || strings.HasPrefix(w.r.prefix, name+"/")
	if !c.paths.mayMatchIn(name) || !stays && (!c.folders || w.isRepository(name)) {
		return nil, false, nil
	}
	names, whole, err = c.inFolder(name)
	if whole && !stays && c.paths.matches(name+"/") {
		return []string{name + "/"}, true, err
	}
	return names, false, err
}
