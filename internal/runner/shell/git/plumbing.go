package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runRevList(r *repo, args []string) error {
	l, flags := &logger{r: r, diff: r.newDiffer()}, r.p.Flags()
	l.addWalkFlags(flags)
	l.addFilterFlags(flags)
	count := flags.Bool("count", false, "print only how many there are")
	if err := r.parse(flags, spellOut(flags, args)); err != nil {
		return err
	}
	revisions, words, err := r.revisionsAndPaths(flags)
	if err != nil || len(revisions) == 0 && !l.all || l.isGraph || l.follow {
		return cmp.Or(err, usage("rev-list [<options>] <commit>... [--] [<path>...]"))
	}
	if l.paths, err = r.pathspec(words); err != nil {
		return err
	}
	if revisions, err = l.withDefaults(revisions); err != nil {
		return err
	}
	var lines []string
	if err := l.each(revisions, func(c logged) error { lines = append(lines, c.Hash.String()+"\n"); return nil }); err != nil {
		return err
	}
	if l.reverse {
		slices.Reverse(lines)
	}
	if *count {
		r.printf("%d\n", len(lines))
	} else {
		r.printf("%s", strings.Join(lines, ""))
	}
	return nil
}

func runSymbolicRef(r *repo, args []string) error {
	flags := r.quietFlags()
	short := flags.Bool("short", false, "shorten the name")
	if err := r.parse(flags, args); err != nil || flags.NArg() != 1 {
		return cmp.Or(err, program.Unsupported("git symbolic-ref, but to read one ref"))
	}
	target, err := r.ref(flags.Arg(0))
	if err != nil || target.name == flags.Arg(0) {
		return cmp.Or(err, choose(r.quiet, error(failure{exit: 1}), fatal("ref %s is not a symbolic ref", flags.Arg(0))))
	}
	r.printf("%s\n", choose(*short, shortRef(target.name), target.name))
	return nil
}

func runCatFile(r *repo, args []string) error {
	flags, asked := r.p.Flags(), ""
	for letter, help := range map[string]string{"p": "print the object", "t": "print its type", "s": "print its size", "e": "fail unless it exists"} {
		onFlag(flags, letter, letter, help, func() { asked += letter })
	}
	if err := r.parse(flags, args); err != nil || len(asked) != 1 || flags.NArg() != 1 {
		return cmp.Or(err, usage("cat-file (-p | -t | -s | -e) <object>"))
	}
	id, err := r.resolve(flags.Arg(0))
	if err != nil {
		return orUnknown(err, fatal("Not a valid object name %s", flags.Arg(0)))
	}
	if asked == "e" {
		return choose(r.objects.has(id), nil, error(failure{exit: 1}))
	}
	found, err := r.objects.EncodedObject(plumbing.AnyObject, id)
	switch {
	case err != nil:
	case asked == "t":
		r.printf("%s\n", found.Type())
	case asked == "s":
		r.printf("%d\n", found.Size())
	case found.Type() == plumbing.TreeObject:
		err = treeListing{r: r, wanted: []string{""}}.print(id, "")
	default:
		var data []byte
		if data, err = r.objects.read(found.Type(), id); err == nil {
			r.printf("%s", data)
		}
	}
	return err
}

// A treeListing prints the entries of a tree.
type treeListing struct {
	r *repo
	// wanted has paths from the top. One that is empty or ends in a slash stands for what is in that folder.
	wanted                         []string
	recursive, namesOnly, relative bool
}

func runLsTree(r *repo, args []string) error {
	l, flags := treeListing{r: r, relative: true}, r.p.Flags()
	flags.BoolVarP(&l.recursive, "r", "r", false, "go into folders")
	flags.BoolVar(&l.namesOnly, "name-only", false, "print only the names")
	if err := r.parse(flags, args); err != nil || flags.NArg() == 0 {
		return cmp.Or(err, usage("ls-tree [-r] [--name-only] <tree-ish> [<path>...]"))
	}
	for _, word := range choose(flags.NArg() == 1, []string{"."}, flags.Args()[1:]) {
		name, err := r.fromTop(word)
		if err != nil {
			return err
		}
		inside := name != "" && (strings.HasSuffix(word, "/") || strings.HasSuffix(word, "."))
		l.wanted = append(l.wanted, name+choose(inside, "/", ""))
	}
	id, err := r.resolve(flags.Arg(0))
	if err == nil {
		id, err = r.objects.treeOf(id)
	}
	if err != nil {
		return orUnknown(err, fatal("Not a valid object name %s", flags.Arg(0)))
	}
	return l.print(id, "")
}

func (l treeListing) print(id hash, dir string) error {
	tree, err := object.GetTree(l.r.objects, id)
	if err != nil {
		return err
	}
	for _, e := range tree.Entries {
		name := join(dir, e.Name)
		leadsOn := slices.ContainsFunc(l.wanted, func(w string) bool { return strings.HasPrefix(w, name+"/") })
		chosen := slices.ContainsFunc(l.wanted, func(w string) bool { return onePath(w).matches(name) })
		shown := l.r.quote(choose(l.relative, l.r.relative(name), name))
		switch {
		case e.Mode == filemode.Dir && (leadsOn || chosen && l.recursive):
			if err := l.print(e.Hash, name); err != nil {
				return err
			}
		case chosen && l.namesOnly:
			l.r.printf("%s\n", shown)
		case chosen:
			kind := choose(e.Mode == filemode.Dir, "tree", choose(e.Mode == filemode.Submodule, "commit", "blob"))
			l.r.printf("%06o %s %s\t%s\n", uint32(e.Mode), kind, e.Hash, shown)
		}
	}
	return nil
}
