package git

import (
	"cmp"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/durafs/durafs/internal/runner/shell/compare"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A patched is what a path holds after the changes so far. Its mode is 0 if that is nothing.
type patched struct {
	mode filemode.FileMode
	text string
}

// An applying is one call of git apply. It writes nothing until all changes are known to fit.
type applying struct {
	w     *workTree
	files map[string]patched
}

func runApply(r *repo, args []string) error {
	flags := r.p.Flags()
	check := flags.Bool("check", false, "only say whether the patch fits")
	reverse := flags.BoolP("reverse", "R", false, "undo the patch")
	strip := flags.IntP("p", "p", 1, "take so many folders off each name")
	if err := cmp.Or(r.parse(flags, args), r.refuseSettings(`apply\.(whitespace|ignorewhitespace)`)); err != nil {
		return err
	}
	if r.prefix != "" {
		return program.Unsupported("git apply below the top of the work tree")
	}
	a := applying{r.work, map[string]patched{}}
	for _, name := range choose(flags.NArg() == 0, []string{"-"}, flags.Args()) {
		data, err := r.p.ReadInput(choose(name == "-", name, r.abs(name)))
		if err != nil {
			return fail(128, "error: can't open patch '%s': %v", name, err)
		}
		changes, err := compare.ParseChanges(string(data), *strip, *reverse)
		if err != nil {
			return fail(128, "error: %v", err)
		} else if len(changes) == 0 {
			return fail(128, "error: No valid patches in input")
		}
		for _, c := range changes {
			if err := a.change(c); err != nil {
				return err
			}
		}
	}
	if *check {
		return nil
	}
	return a.write()
}

func (a applying) read(name string) (patched, error) {
	if file, changed := a.files[name]; changed || name == "" {
		return file, nil
	}
	if !validPath(name) {
		return patched{}, invalidPath(name)
	}
	info, err := a.w.stat(name)
	if info == nil {
		return patched{}, err
	}
	if !info.Mode().IsRegular() {
		return patched{}, fail(1, "error: %s: wrong type", name)
	}
	data, err := a.w.content(name)
	return patched{a.w.modeOf(name, info), string(data)}, err
}

func (a applying) change(c compare.Change) error {
	old, errOld := a.read(c.From)
	there, errThere := a.read(c.To)
	_, copiesChanged := a.files[c.From]
	switch err := cmp.Or(errOld, errThere); {
	case err != nil:
		return err
	case c.Binary || c.Copies && copiesChanged:
		return program.Unsupported("git apply of a binary patch, or of one that both changes and copies a file")
	case c.From+c.To == "":
		return fail(128, "error: a name in the patch has too few folders: try -p0")
	case c.From != "" && old.mode == 0:
		return fail(1, "error: %s: No such file or directory", c.From)
	case c.To != c.From && there.mode != 0:
		return fail(1, "error: %s: already exists in working directory", c.To)
	}
	text, failedAt := c.Apply(old.text)
	if name := cmp.Or(c.From, c.To); failedAt > 0 {
		return fail(1, "error: patch failed: %s:%d\nerror: %[1]s: patch does not apply", name, failedAt)
	} else if c.To == "" && text != "" {
		return fail(1, "error: removal patch leaves file contents\nerror: %s: patch does not apply", name)
	}
	if c.From != "" && !c.Copies {
		a.files[c.From] = patched{}
	}
	if c.Mode != 0 {
		old.mode = choose(c.Mode&0o100 != 0, filemode.Executable, filemode.Regular)
	}
	if c.To != "" {
		a.files[c.To] = patched{cmp.Or(old.mode, filemode.Regular), text}
	}
	return nil
}

func (a applying) write() error {
	plan := update{}
	for name, file := range a.files {
		if plan[name] = (entry{}); file.mode != 0 {
			id, err := a.w.r.objects.write(plumbing.BlobObject, []byte(file.text))
			if err != nil {
				return err
			}
			plan[name] = entry{file.mode, id}
		}
	}
	return a.w.apply(plan, false)
}
