package git

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// An update is what some paths of the work tree and the index are to hold. A zero entry removes one.
type update map[string]entry

// carryOver plans a move from one commit to another that keeps all local changes, or fails if it cannot. action is
// "checkout" or "merge".
func (w *workTree) carryOver(from, to hash, action string) (update, error) {
	if w.indexData == nil { // nothing has been checked out yet
		from = hash{}
	}
	before, after, err := w.r.objects.differing(from, to, nil)
	if err != nil {
		return nil, err
	}
	plan := update{}
	var changed, untracked []string
	for _, name := range sortedKeys(before, after) {
		staged := w.stagedAt(name)
		if staged == after[name] {
			continue
		}
		now, err := w.current(name)
		switch {
		case err != nil:
			return nil, err
		case !validPath(name):
			return nil, invalidPath(name)
		case staged != before[name] || staged.exists() && now.exists() && now != staged:
			changed = append(changed, name)
		case !staged.exists() && now.exists():
			untracked = append(untracked, name)
		}
		plan[name] = after[name]
	}
	return plan, wouldLose(changed, untracked, action)
}

func wouldLose(changed, untracked []string, action string) error {
	var text string
	add := func(names []string, what, advice string) {
		if len(names) > 0 {
			text += fmt.Sprintf("error: %s would be overwritten by %s:\n\t%s\nPlease %s before you %s.\n",
				what, action, strings.Join(names, "\n\t"), advice, choose(action == "checkout", "switch branches", action))
		}
	}
	add(changed, "Your local changes to the following files", "commit your changes or stash them")
	add(untracked, "The following untracked working tree files", "move or remove them")
	return choose(text == "", nil, fail(1, "%sAborting", text))
}

// overwrite plans to make the chosen paths of the index and of a snapshot hold what the snapshot has.
func (w *workTree) overwrite(target snapshot, names []string) (update, error) {
	plan := update{}
	for _, name := range names {
		now, err := w.current(name)
		if err != nil {
			return nil, err
		}
		if now != target[name] || w.stagedAt(name) != target[name] {
			plan[name] = target[name]
		}
	}
	return plan, nil
}

// discard plans to make the index and all tracked files those of a commit.
func (w *workTree) discard(to hash) (update, error) {
	target, err := w.r.objects.snapshot(to)
	if err != nil {
		return nil, err
	}
	return w.overwrite(target, w.pathsWith(target))
}

// pathsWith lists the paths of the index and of a snapshot.
func (w *workTree) pathsWith(other snapshot) []string {
	all := maps.Clone(other)
	for name := range w.index {
		all[name] = entry{}
	}
	return sortedKeys(all)
}

// check fails if an update could not be made whole, or would remove a file that it does not name: one where it needs
// a folder, or one in a folder where it needs a file. Git would remove those if they are ignored, or when forced.
func (w *workTree) check(plan update, conversions *attributes) error {
	result, inTheWay := w.staged(), map[string]bool{}
	for _, name := range sortedKeys(plan) {
		e := plan[name]
		if result.put(name, e); !validPath(name) || strings.HasPrefix(w.abs(name), w.r.gitDir+"/") {
			return invalidPath(name)
		}
		if !e.exists() {
			continue
		}
		if e.mode != filemode.Submodule && !w.r.objects.has(e.id) {
			return fatal("unable to read %s, the content of '%s'", e.id, name)
		}
		if _, err := conversions.conversion(name); err != nil {
			return err
		}
		for dir := range parents(name) {
			if info, _ := w.stat(dir); info != nil && !info.IsDir() && !plan.removes(dir) {
				inTheWay[dir] = true
			}
		}
		if err := w.survivors(name, plan, inTheWay); err != nil {
			return err
		}
	}
	if len(inTheWay) > 0 {
		return fail(1, "error: The following files are in the way, and would be lost:\n\t%s\nPlease move or remove them.\nAborting",
			strings.Join(sortedKeys(inTheWay), "\n\t"))
	}
	return result.checkShape()
}

func (u update) removes(name string) bool {
	e, planned := u[name]
	return planned && !e.exists()
}

// survivors finds the files under a path that an update does not remove.
func (w *workTree) survivors(dir string, plan update, found map[string]bool) error {
	infos, err := w.list(dir)
	for _, info := range infos {
		name := dir + "/" + info.Name()
		if info.IsDir() {
			err = cmp.Or(err, w.survivors(name, plan, found))
		} else if !plan.removes(name) {
			found[name] = true
		}
	}
	return err
}

// apply changes the files, and stages them too if asked. It changes nothing unless check passes.
func (w *workTree) apply(plan update, staging bool) error {
	conversions := w.r.newAttributes(snapshot(plan))
	if err := w.check(plan, conversions); err != nil {
		return err
	}
	names := sortedKeys(plan)
	for _, name := range names {
		if plan.removes(name) {
			if err := w.removeFile(name); err != nil {
				return err
			}
		}
	}
	made := map[string]bool{}
	for _, name := range names {
		var info fs.FileInfo
		if e := plan[name]; e.exists() {
			var err error
			if info, err = w.writeFile(name, e, conversions, made); err != nil {
				return pathError(name, err)
			}
		}
		if staging || w.stagedAt(name) == plan[name] {
			w.stage(name, plan[name], info)
		}
	}
	clear(w.listings)
	clear(w.ignores)
	w.attributes = w.r.newAttributes(nil)
	return nil
}

// removeFile removes a tracked file, and the folders that this empties. A folder in its place stays, unless it is
// an empty submodule.
func (w *workTree) removeFile(name string) error {
	info, err := w.stat(name)
	switch {
	case info == nil:
		return err
	case info.IsDir() && w.isRepository(name):
		return program.Unsupported("submodules (%q is one)", name)
	case info.IsDir():
		w.r.removeEmptyFolder(w.abs(name))
	default:
		err = w.r.remove(w.abs(name))
	}
	w.r.removeEmptyParents(w.abs(name), w.r.top)
	return err
}

// makeParents makes the folders above a path, and never goes through a symlink. made has those known to be there.
func (w *workTree) makeParents(name string, made map[string]bool) error {
	for dir := range parents(name) {
		if made[dir] {
			continue
		}
		if info, err := w.r.p.Files.Lstat(w.abs(dir)); err != nil || !info.IsDir() {
			if err := w.r.p.Files.Mkdir(w.abs(dir), 0o777); err != nil {
				return err
			}
		}
		made[dir] = true
	}
	return nil
}

// writeFile puts a whole file in place by a rename, so that a failure leaves the old one.
func (w *workTree) writeFile(name string, e entry, conversions *attributes, made map[string]bool) (fs.FileInfo, error) {
	files, target := w.r.p.Files, w.abs(name)
	if err := w.makeParents(name, made); err != nil {
		return nil, err
	}
	if e.mode == filemode.Submodule {
		return nil, files.MkdirAll(target, 0o777)
	}
	data, err := w.r.objects.blob(e.id)
	if err != nil {
		return nil, err
	}
	if old, _ := w.stat(name); old != nil && old.IsDir() {
		w.r.removeEmptyFolder(target)
	}
	if e.mode == filemode.Symlink {
		err = w.writeSymlink(target, string(data))
	} else {
		how, _ := conversions.conversion(name) // check has read it
		err = w.writeRegular(target, how.toFile(data), choose[fs.FileMode](e.mode == filemode.Executable, 0o777, 0o666))
	}
	if err != nil {
		return nil, err
	}
	return files.Lstat(target)
}

func besides(name string) string { return temporary(path.Dir(name) + "/.git-checkout-") }

func (w *workTree) writeRegular(name string, data []byte, perm fs.FileMode) error {
	d, err := w.r.newDraft(besides(name), perm)
	if err != nil {
		return err
	}
	return d.finish(name, content(data))
}

func (w *workTree) writeSymlink(name, target string) error {
	files, temp := w.r.p.Files, besides(name)
	if err := files.Symlink(target, temp); err != nil {
		return err
	}
	err := files.Rename(temp, name)
	if err != nil {
		_ = files.Remove(temp)
	}
	return err
}

// checkOut applies an update to the files and the index, and saves the index.
func (w *workTree) checkOut(plan update) error {
	if err := w.apply(plan, true); err != nil {
		return err
	}
	return w.save()
}
