package git

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runShow(r *repo, args []string) error {
	l, flags := r.newLogger()
	flags.BoolVarP(&l.diff.silent, "quiet", "q", false, "the same as -s")
	revisions, err := l.parse(flags, args)
	if err != nil {
		return err
	}
	if l.diff.picks != nil {
		return program.Unsupported("-S or -G with git show")
	}
	l.diff.patch = l.diff.patch || !l.diff.printsAnything()
	if l.limit >= 0 || slices.ContainsFunc(revisions, func(rev revision) bool { return rev.excluded }) {
		return l.each(revisions, func(c logged) error { return l.showCommit(c.Hash) })
	}
	for _, rev := range revisions {
		if err := l.show(rev.word, rev.id); err != nil {
			return err
		}
	}
	return nil
}

func (l *logger) show(word string, id hash) error {
	found, err := l.r.objects.EncodedObject(plumbing.AnyObject, id)
	if err != nil {
		return err
	}
	switch found.Type() {
	case plumbing.CommitObject:
		return l.showCommit(id)
	case plumbing.TagObject:
		return l.showTag(word, found)
	case plumbing.TreeObject:
		return l.showTree(word, found)
	}
	data, err := l.r.objects.blob(id)
	if err == nil {
		_, _ = l.r.p.Stdout.Write(data) // the shell reports a failure
	}
	return err
}

func (l *logger) showTree(word string, found plumbing.EncodedObject) error {
	tree, err := object.DecodeTree(l.r.objects, found)
	if err != nil {
		return err
	}
	l.r.printf("%stree %s\n\n", choose(l.printed, "\n", ""), word)
	for _, e := range tree.Entries {
		l.r.printf("%s%s\n", e.Name, choose(e.Mode == filemode.Dir, "/", ""))
	}
	l.printed = true
	return nil
}

func (l *logger) showTag(word string, found plumbing.EncodedObject) error {
	tag, err := object.DecodeTag(l.r.objects, found)
	if err != nil {
		return err
	}
	who, when := person(tag.Tagger), l.pretty.date(tag.Tagger.When)
	tagger := map[string]string{
		"short": "Tagger: " + who + "\n", "full": "Tagger: " + who + "\n", "medium": "Tagger: " + who + "\nDate:   " + when + "\n",
		"fuller": "Tagger:     " + who + "\nTaggerDate: " + when + "\n", "": "Tagger: " + who + "\n",
	}[l.pretty.style]
	l.r.printf("%stag %s\n%s\n%s%s", choose(l.printed, "\n", ""), tag.Name, tagger, tag.Message, tag.PGPSignature)
	l.printed = true
	return l.show(word, tag.Target)
}

func (l *logger) showCommit(id hash) error {
	c, err := l.r.objects.commit(id)
	if err != nil {
		return err
	}
	if _, touches, err := l.simplify(c, nil); err != nil || !touches {
		return err
	}
	if len(c.ParentHashes) > 1 && !l.firstParent && l.diff.printsAnything() {
		return l.showMerge(c)
	}
	return l.print(logged{c, l.paths})
}

// showMerge counts a merge's changes against its first parent. It has a patch, or names, only for the files that
// differ from every parent.
func (l *logger) showMerge(c *object.Commit) error {
	differsFrom := map[string]int{}
	var changes []change
	for _, parent := range slices.Backward(c.ParentHashes) {
		var err error
		if changes, err = l.r.compareTrees(parent, c.Hash, l.paths); err != nil {
			return err
		}
		for _, one := range changes {
			differsFrom[one.to.name]++
		}
	}
	own := slices.DeleteFunc(slices.Clone(changes), func(one change) bool { return differsFrom[one.to.name] < len(c.ParentHashes) })
	for _, one := range choose(l.diff.patch || l.diff.nameStatus, own, nil) {
		if plain, err := l.r.mergedByItself(c, one.to); err != nil || !plain || l.diff.nameStatus {
			return cmp.Or(err, program.Unsupported("the combined diff of a merge (try --first-parent, or --stat)"))
		}
	}
	changes, err := l.diff.refine(choose(l.diff.nameOnly || l.diff.nameStatus, own, changes))
	if err != nil {
		return err
	}
	d := *l.diff
	d.patch = false
	l.printMessage(c, true)
	return d.print(changes)
}

// mergedByItself says whether a merge's file is just what joining the changes of its two parents gives.
func (r *repo) mergedByItself(c *object.Commit, file side) (bool, error) {
	bases, err := r.mergeBases(c.ParentHashes[0], c.ParentHashes[1])
	if err != nil || len(bases) != 1 || len(c.ParentHashes) != 2 {
		return false, err
	}
	var texts [4][]byte
	for i, id := range []hash{bases[0], c.ParentHashes[0], c.ParentHashes[1], c.Hash} {
		if file.entry, err = r.objects.entryAt(id, file.name); err != nil || file.isTree() {
			return false, err
		}
		if texts[i], err = r.contentOf(file); err != nil {
			return false, err
		}
	}
	merged, conflicts, isText := linemerge.Merge(texts[0], texts[1], texts[2], linemerge.Options{})
	return isText && len(conflicts) == 0 && bytes.Equal(merged, texts[3]), nil
}
