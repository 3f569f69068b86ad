package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A status is how HEAD, the index and the work tree differ.
type status struct {
	r                *repo
	head             ref
	staged, unstaged []change
	others           search
	listsUntracked   bool
}

// status compares. untracked is "no", "normal" or "all", or "" for the setting.
func (w *workTree) status(paths *pathspec, untracked string, withIgnored bool) (s status, err error) {
	r := w.r
	untracked = cmp.Or(untracked, r.settings.get("status.showuntrackedfiles"), "normal")
	if !slices.Contains([]string{"no", "normal", "all"}, untracked) {
		return s, fatal("Invalid untracked files mode '%s'", untracked)
	}
	s = status{r: r, listsUntracked: untracked != "no"}
	if s.head, err = r.head(); err != nil {
		return s, err
	}
	if s.staged, err = w.stagedChanges(s.head.id, paths); err != nil {
		return s, err
	}
	if r.settings.isOn("status.renames", r.renameSetting() > 0) {
		if s.staged, err = r.findRenames(s.staged, defaultSimilarity); err != nil {
			return s, err
		}
	}
	if s.unstaged, err = w.changesSince(w.staged(), paths); err != nil || !s.listsUntracked {
		return s, err
	}
	s.others, err = w.search(search{paths: paths, wholeFolders: untracked == "normal", withIgnored: withIgnored})
	return s, err
}

func runStatus(r *repo, args []string) error {
	flags := r.p.Flags()
	short := flags.BoolP("short", "s", r.settings.isOn("status.short", false), "a line for each path")
	onFlag(flags, "long", "", "the usual form", func() { *short = false })
	branch := flags.BoolP("branch", "b", false, "name the branch in the short form")
	porcelain := optional(flags, "porcelain", "", "v1", "the short form, with paths from the top")
	nul := flags.BoolP("null", "z", false, "the same, with NUL after each path")
	untracked := optional(flags, "untracked-files", "u", "all", "no, normal or all")
	ignored := flags.Bool("ignored", false, "list ignored files too")
	onFlag(flags, "no-renames", "", "find no renames", func() { r.settings = append(r.settings, setting{key: "status.renames"}) })
	args = slices.Clone(args)
	for i, arg := range args {
		if slices.Contains([]string{"-uno", "-unormal", "-uall"}, arg) {
			args[i] = "-u=" + arg[2:]
		}
	}
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if !slices.Contains([]string{"", "v1", "1"}, *porcelain) {
		return program.Unsupported("git status --porcelain=%s", *porcelain)
	}
	paths, err := r.pathspec(flags.Args())
	if err != nil {
		return err
	}
	s, err := r.work.status(paths, *untracked, *ignored)
	if err != nil {
		return err
	}
	r.work.keepRefreshed()
	forScripts := *porcelain != "" || *nul
	if forScripts || !r.settings.isOn("status.relativepaths", true) {
		r.prefix = ""
	}
	if forScripts || *short {
		return s.printShort(*branch || !forScripts && r.settings.isOn("status.branch", false), *nul)
	}
	return s.printLong("No commits yet")
}

func (s status) printShort(withBranch, nul bool) error {
	r, end := s.r, choose(nul, "\x00", "\n")
	if withBranch {
		t, err := r.tracking(s.head)
		if err != nil {
			return err
		}
		r.printf("## %s%s%s%s%s", choose(s.head.id.IsZero(), "No commits yet on ", ""), cmp.Or(s.head.branch(), "HEAD (no branch)"),
			choose(t.name == "", "", "..."+t.name), choose(t.distance() == "", "", " ["+t.distance()+"]"), end)
	}
	show := func(name string) string {
		quoted := r.quote(r.relative(name))
		return choose(nul, name, choose(quoted[0] != '"' && strings.Contains(quoted, " "), `"`+quoted+`"`, quoted))
	}
	inIndex, inTree, from := map[string]string{}, map[string]string{}, map[string]string{}
	for _, c := range s.staged {
		inIndex[c.to.name], from[c.to.name] = c.letter(), c.from.name
	}
	for _, c := range s.unstaged {
		inTree[c.to.name] = c.letter()
	}
	for _, name := range sortedKeys(inIndex, inTree) {
		text := show(name)
		if inIndex[name] == "R" {
			text = choose(nul, name+end+from[name], show(from[name])+" -> "+text)
		}
		r.printf("%1s%1s %s%s", inIndex[name], inTree[name], text, end)
	}
	for _, name := range s.others.untracked {
		r.printf("?? %s%s", show(name), end)
	}
	for _, name := range s.others.ignored {
		r.printf("!! %s%s", show(name), end)
	}
	return nil
}

// printLong is given what to say of a branch without commits.
func (s status) printLong(unborn string) error {
	r := s.r
	place, errPlace := r.describeHead(s.head)
	t, errTracking := r.tracking(s.head)
	if err := cmp.Or(errPlace, errTracking); err != nil {
		return err
	}
	r.printf("%s\n", place)
	if s.head.id.IsZero() {
		r.printf("\n%s\n\n", unborn)
	} else if t.name != "" {
		r.printf("%s\n", t.advice())
	}
	deletes := slices.ContainsFunc(s.unstaged, func(c change) bool { return !c.to.exists() })
	s.printSection("Changes to be committed", s.changeLines(s.staged),
		choose(s.head.id.IsZero(), `"git rm --cached <file>..." to unstage`, `"git restore --staged <file>..." to unstage`))
	s.printSection("Changes not staged for commit", s.changeLines(s.unstaged),
		`"git add`+choose(deletes, "/rm", "")+` <file>..." to update what will be committed`,
		`"git restore <file>..." to discard changes in working directory`)
	s.printSection("Untracked files", s.nameLines(s.others.untracked), `"git add <file>..." to include in what will be committed`)
	s.printSection("Ignored files", s.nameLines(s.others.ignored), `"git add -f <file>..." to include in what will be committed`)
	r.printf("%s", s.conclusion())
	return nil
}

func (s status) conclusion() string {
	switch {
	case len(s.staged) > 0:
		return choose(s.listsUntracked, "", "Untracked files not listed (use -u option to show untracked files)\n")
	case len(s.unstaged) > 0:
		return "no changes added to commit (use \"git add\" and/or \"git commit -a\")\n"
	case len(s.others.untracked) > 0:
		return "nothing added to commit but untracked files present (use \"git add\" to track)\n"
	case s.head.id.IsZero():
		return "nothing to commit (create/copy files and use \"git add\" to track)\n"
	case !s.listsUntracked:
		return "nothing to commit (use -u to show untracked files)\n"
	}
	return "nothing to commit, working tree clean\n"
}

func (s status) printSection(title string, lines []string, hints ...string) {
	if len(lines) > 0 {
		s.r.printf("%s:\n  (use %s)\n\t%s\n\n", title, strings.Join(hints, ")\n  (use "), strings.Join(lines, "\n\t"))
	}
}

func (s status) nameLines(names []string) (lines []string) {
	for _, name := range names {
		lines = append(lines, s.r.quote(s.r.relative(name)))
	}
	return lines
}

func (s status) changeLines(changes []change) (lines []string) {
	words := map[string]string{"A": "new file:   ", "D": "deleted:    ", "M": "modified:   ", "R": "renamed:    ", "T": "typechange: "}
	for _, c := range changes {
		names := s.nameLines(slices.Compact([]string{c.from.name, c.to.name}))
		lines = append(lines, words[c.letter()]+strings.Join(names, " -> "))
	}
	return lines
}

// describeHead names the branch, or what a detached HEAD was checked out as.
func (r *repo) describeHead(head ref) (string, error) {
	if head.branch() != "" {
		return "On branch " + head.branch(), nil
	}
	visits, err := r.visits()
	if len(visits) == 0 {
		return "Not currently on any branch.", err
	}
	last := visits[0]
	name := r.short(last.id)
	if full, _, _ := r.findRef(last.entered); strings.HasPrefix(full, "refs/") {
		if id, err := r.resolveCommit(full); err == nil && id == last.id {
			name = choose(strings.HasPrefix(full, heads), full, shortRef(full))
		}
	}
	return "HEAD detached " + choose(last.id == head.id, "at ", "from ") + name, nil
}
