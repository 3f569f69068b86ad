package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

// content is a file as it was read. Its info is nil if there was none.
type content struct {
	info fs.FileInfo
	text string
	// displaced says that another file has since been renamed to its name.
	displaced bool
}

// A task is the patching of one file.
type task struct {
	filePatch
	// The file input, which holds old, becomes the file result.
	input, result string
	old           content
	// backward says that filePatch has been reversed, and skipped that no hunk is to be tried.
	backward, skipped bool
}

func (k *task) turn() { k.filePatch, k.backward = k.reversed(), !k.backward }

// patchFile says whether all of a file's patch was applied. An error ends the whole call.
func (t *patcher) patchFile(patch filePatch) (clean bool, err error) {
	k := &task{filePatch: patch}
	k.from.name, k.to.name, k.index = t.stripped(k.from.name), t.stripped(k.to.name), t.stripped(k.index)
	if t.reverse {
		k.turn()
	}
	for _, note := range k.notes {
		t.tell("%s\n", note)
	}
	if t.chooseNames(k); k.input == "" {
		t.sayNotFound(k)
		return false, t.reject(k, "", k.hunks)
	}
	if k.binary {
		t.say("File %s: git binary diffs are not supported.\n", quoteWord(k.result))
		return false, nil
	}
	for _, name := range []string{k.input, k.result} {
		if t.target == "" && !t.staysInside(name) {
			t.say("Invalid file name %s -- skipping patch\n", quoteWord(name))
			return false, nil
		}
		if info, err := t.Files.Lstat(t.path(name)); err == nil && !info.Mode().IsRegular() {
			t.say("File %s is not a regular file -- refusing to patch\n", quoteWord(name))
			k.skipped = true
			return false, t.reject(k, k.result, k.hunks)
		}
	}
	if k.old, err = t.readSource(k); err != nil {
		return false, err
	}
	if t.checkExistence(k); k.skipped {
		return false, t.reject(k, "", k.hunks)
	}
	t.announce(k)
	return t.save(k, t.apply(k))
}

// stripped returns a name as -p leaves it, or "" if that cannot be used.
func (t *patcher) stripped(name string) string {
	if name == "/dev/null" {
		return ""
	}
	for n := t.strip; n != 0; n-- {
		_, rest, found := strings.Cut(name, "/")
		if !found && n > 0 {
			return ""
		} else if !found {
			break
		}
		name = strings.TrimLeft(rest, "/")
	}
	return name
}

func (t *patcher) exists(name string) bool {
	_, err := t.Files.Lstat(t.path(name))
	return err == nil
}

// chooseNames leaves the input empty if the patch names no file that it could be for.
func (t *patcher) chooseNames(k *task) {
	if t.target != "" {
		k.input, k.result = t.target, t.target
		return
	}
	names := []string{k.from.name, k.to.name}
	if k.backward {
		slices.Reverse(names)
	}
	if k.from.name+k.to.name == "" {
		names = []string{k.index}
	}
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		dangerous := path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
		if dangerous {
			t.say("Ignoring potentially dangerous file name %s\n", quoteWord(name))
		}
		return dangerous || name == ""
	})
	if (k.renames || k.copies) && k.from.name != k.to.name {
		if len(names) == 2 && t.exists(k.from.name) {
			k.input, k.result = k.from.name, k.to.name
		} else if len(names) == 2 && t.exists(k.to.name) {
			k.input, k.result = k.to.name, k.to.name
		}
		return
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), len(path.Base(a))-len(path.Base(b)), len(a)-len(b))
	})
	if i := slices.IndexFunc(names, t.exists); i >= 0 {
		k.input = names[i]
	} else if len(names) > 0 && (k.fromNothing() || k.to.absent) {
		k.input = names[0]
	}
	k.result = k.input
}

// staysInside says that no symlink leads a name out of the working folder.
func (t *patcher) staysInside(name string) bool {
	root, err := t.Files.Realpath(t.path("."))
	for dir := path.Dir(name); dir != "." && err == nil; dir = path.Dir(dir) {
		if t.exists(dir) {
			resolved, err := t.Files.Realpath(t.path(dir))
			return err == nil && strings.HasPrefix(resolved+"/", strings.TrimSuffix(root, "/")+"/")
		}
	}
	return err == nil
}

func (t *patcher) sayNotFound(k *task) {
	k.skipped = true
	t.tell("can't find file to patch at input line %d\n", k.firstLine)
	if k.format != normalFormat && t.strip < 0 {
		t.tell("Perhaps you should have used the -p or --strip option?\n")
	} else if k.format != normalFormat {
		t.tell("Perhaps you used the wrong -p or --strip option?\n")
	}
	if len(k.lead) > 0 {
		const rule = "--------------------------\n"
		t.say("The text leading up to this was:\n%s|%s%s", rule, strings.Join(k.lead, "|"), rule)
	}
	if t.force || t.batch {
		t.say("No file to patch.  Skipping patch.\n")
		return
	}
	t.say("File to patch: \nSkip this patch? [y] \n")
	t.tell("Skipping patch.\n")
}

func (t *patcher) read(name string) (c content, err error) {
	c.info, err = t.Files.Stat(t.path(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return content{}, nil
	}
	file, err := t.Files.Open(t.path(name))
	if err != nil {
		return c, fmt.Errorf("cannot open file %s: %w", quoteWord(name), err)
	}
	defer file.Close()
	var text strings.Builder
	_, err = newInput(name, file).WriteTo(&text)
	c.text = text.String()
	return c, err
}

func (t *patcher) readSource(k *task) (content, error) {
	if earlier, changed := t.before[k.input]; changed && earlier.info != nil && k.input != k.result && (k.copies || earlier.displaced) {
		return earlier, nil
	}
	return t.read(k.input)
}

// checkExistence notices a patch that would make a file which is there, or delete one which is not.
func (t *patcher) checkExistence(k *task) {
	var verb, state string
	switch {
	case k.from.absent && k.old.text != "":
		verb, state = "create", "already exists"
	case k.to.absent && k.old.info == nil:
		verb, state = "delete", "does not exist"
	default:
		return
	}
	when := ""
	if k.backward {
		when = ", when reversed,"
	}
	if t.offerToReverse(k, fmt.Sprintf("The next patch%s would %s the file %s,\nwhich %s!", when, verb, quoteWord(k.input), state)) {
		k.turn()
	}
}

// offerToReverse says whether to turn a patch that seems to be the wrong way round. It may skip the patch instead.
func (t *patcher) offerToReverse(k *task, why string) bool {
	action, question := "Assuming -R", "Assume -R"
	if k.backward {
		action, question = "Ignoring -R", "Ignore -R"
	}
	switch {
	case t.forward:
		t.say("%s  Skipping patch.\n", why)
	case t.force:
		t.tell("%s  Applying it anyway.\n", why)
		return false
	case t.batch:
		t.say("%s  %s.\n", why, action)
		return true
	default:
		t.say("%s  %s? [n] \nApply anyway? [n] \n", why, question)
		t.tell("Skipping patch.\n")
	}
	k.skipped = true
	return false
}

func (t *patcher) announce(k *task) {
	verb, how, origin := "patching", "read", ""
	if t.dryRun {
		verb = "checking"
	}
	if k.renames {
		how = "renamed"
	} else if k.copies {
		how = "copied"
	}
	name := cmp.Or(t.output, k.result)
	if name != k.input {
		origin = fmt.Sprintf(" (%s from %s)", how, k.input)
	} else if k.renames && k.from.name != k.to.name && t.target == "" {
		origin = fmt.Sprintf(" (already renamed from %s)", k.from.name)
	}
	t.tell("%s file %s%s\n", verb, quoteWord(name), origin)
	if k.cutShort {
		t.say("patch unexpectedly ends in middle of line\n")
	}
}
