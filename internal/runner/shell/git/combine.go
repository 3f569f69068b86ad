package git

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// combine writes the tree that has the changes from base to ours, and those from base to theirs. There is no way
// here to settle a conflict, so it refuses one, and also whatever may be one for git, which follows renames.
func (r *repo) combine(base, ours, theirs hash) (hash, error) {
	inBase, errBase := r.objects.snapshot(base)
	inOurs, errOurs := r.objects.snapshot(ours)
	inTheirs, errTheirs := r.objects.snapshot(theirs)
	if err := cmp.Or(errBase, errOurs, errTheirs, r.refuseSettings(`merge\.(renormalize|default)`)); err != nil {
		return hash{}, err
	}
	if name := cmp.Or(mayHaveMoved(inBase, inOurs, inTheirs), mayHaveMoved(inBase, inTheirs, inOurs)); name != "" {
		return hash{}, conflict(name)
	}
	result := maps.Clone(inOurs)
	for _, name := range sortedKeys(inBase, inTheirs) {
		switch b, o, t := inBase[name], inOurs[name], inTheirs[name]; {
		case t == b || t == o:
		case o == b:
			result.put(name, t)
		default:
			joined, err := r.combineFile(name, b, o, t)
			if err != nil {
				return hash{}, err
			}
			result[name] = joined
		}
	}
	return r.objects.writeTree(result)
}

func conflict(name string) error {
	return program.Unsupported("a merge with conflicts (both sides change %q, and nothing has been done)", name)
}

// mayHaveMoved finds a path that one side may have renamed, while the other has removed it, or added a file in it.
func mayHaveMoved(base, one, other snapshot) string {
	if !slices.ContainsFunc(sortedKeys(one), func(name string) bool { return !base[name].exists() && !other[name].exists() }) {
		return ""
	}
	had, has := foldersOf(base), foldersOf(one)
	for _, name := range sortedKeys(base, other) {
		if !one[name].exists() && !other[name].exists() {
			return name
		}
		for dir := range parents(name) {
			if !base[name].exists() && had[dir] && !has[dir] {
				return dir
			}
		}
	}
	return ""
}

// foldersOf gives the folders above some paths.
func foldersOf[V any](files map[string]V) map[string]bool {
	folders := map[string]bool{}
	for name := range files {
		for dir := range parents(name) {
			folders[dir] = true
		}
	}
	return folders
}

func (r *repo) combineFile(name string, base, ours, theirs entry) (entry, error) {
	if slices.ContainsFunc([]entry{base, ours, theirs}, func(e entry) bool { return e.kind() != filemode.Regular&^0o7777 }) {
		return entry{}, conflict(name)
	}
	joined := entry{choose(ours.mode == base.mode, theirs.mode, ours.mode), choose(ours.id == base.id, theirs.id, ours.id)}
	if ours.id == base.id || theirs.id == base.id || ours.id == theirs.id {
		return joined, nil
	}
	values, err := r.work.attributes.of(name)
	if err != nil || values["merge"] != "" {
		return entry{}, cmp.Or(err, program.Unsupported("the attribute merge (on %q)", name))
	}
	var texts [3][]byte
	for i, e := range []entry{base, ours, theirs} {
		if texts[i], err = r.objects.blob(e.id); err != nil {
			return entry{}, err
		}
		// linemerge would see through a change of line endings, where git has a conflict.
		if looksBinary(texts[i]) || bytes.Contains(texts[i], []byte("\r\n")) != bytes.Contains(texts[0], []byte("\r\n")) {
			return entry{}, conflict(name)
		}
	}
	merged, conflicts, isText := linemerge.Merge(texts[0], texts[1], texts[2], linemerge.Options{})
	if !isText || len(conflicts) > 0 {
		return entry{}, conflict(name)
	}
	r.report("Auto-merging %s\n", name)
	joined.id, err = r.objects.write(plumbing.BlobObject, merged)
	return joined, err
}

// planCombined combines HEAD with the changes from base to theirs, and plans to check the resulting tree out.
func (r *repo) planCombined(base, head, theirs hash) (tree hash, plan update, err error) {
	staged, err := r.work.stagedChanges(head, nil)
	if err != nil {
		return tree, nil, err
	}
	if len(staged) > 0 {
		return tree, nil, fatal("'%s' has staged changes: commit or stash them first", staged[0].to.name)
	}
	if tree, err = r.combine(base, head, theirs); err != nil {
		return tree, nil, err
	}
	plan, err = r.work.carryOver(head, tree, "merge")
	return tree, plan, err
}
