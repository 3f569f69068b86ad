package compare

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// save writes what has come of a task, and says whether that is all that the patch asked for.
func (t *patcher) save(k *task, e *edit) (clean bool, err error) {
	if err := t.Ctx.Err(); err != nil {
		return false, err
	}
	if k.old.info == nil && len(e.failed) > 0 && !k.skipped {
		return false, fmt.Errorf("cannot open file %s: No such file or directory", quoteWord(k.input))
	}
	clean = len(e.failed) == 0
	if k.to.absent && e.out.Len() > 0 && !k.skipped && t.output == "" {
		t.tell("Not deleting file %s as content differs from patch\n", quoteWord(k.result))
		clean = false
	}
	switch {
	case t.dryRun || k.skipped:
	case t.output != "":
		err = t.addTo(t.output, e.out.String(), 0o600)
	default:
		err = t.replace(k, e)
	}
	if err != nil || len(e.failed) == 0 {
		return clean, err
	}
	return false, t.reject(k, cmp.Or(t.output, k.result), e.failed)
}

func (t *patcher) replace(k *task, e *edit) (err error) {
	there := k.old
	if k.input != k.result {
		if there, err = t.read(k.result); err != nil {
			return err
		}
		there.displaced = true
	}
	if _, seen := t.before[k.result]; !seen && k.git {
		t.before[k.result] = there
	}
	moved := k.renames && k.input != k.result && !k.old.displaced
	if t.backup || e.inexact && !t.noMismatchBackup {
		if err = t.backUp(k.result, there); err == nil && moved {
			err = t.backUp(k.input, k.old)
		}
		if err != nil {
			return err
		}
	}
	text, mode := e.out.String(), k.old.mode()
	if k.to.mode != 0 && k.to.mode != k.from.mode {
		mode = k.to.mode
	}
	switch {
	case text == "" && (k.to.absent || t.removeEmpty):
		err = t.remove(k.result)
	case len(e.failed) > 0 && len(e.failed) == len(k.hunks) && k.input == k.result:
		t.written[k.result] = true // as it is
	default:
		err = t.put(k.result, text, mode)
	}
	if err == nil && moved {
		err = t.remove(k.input)
	}
	return err
}

// backUp keeps what a file held before this call. For one that was not there, the backup is empty.
func (t *patcher) backUp(name string, c content) error {
	if t.written[name] {
		return nil
	}
	return t.put(name+t.suffix, c.text, c.mode())
}

// mode is 0 for a file that is not there.
func (c content) mode() fs.FileMode {
	if c.info == nil {
		return 0
	}
	return c.info.Mode()
}

// put makes or replaces a file in one step. With no mode, it has that of a new file.
func (t *patcher) put(name, text string, mode fs.FileMode) error {
	t.written[name] = true
	err := t.Files.MkdirAll(t.path(path.Dir(name)), 0o777)
	if err == nil {
		err = t.write(name, text, mode)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", quoteWord(name), err)
	}
	return nil
}

func (t *patcher) write(name, text string, mode fs.FileMode) error {
	if mode == 0 && !t.exists(name) {
		return t.WriteFile(t.path(name), []byte(text), 0o666)
	}
	file, err := t.Rewrite(t.path(name), cmp.Or(mode, 0o644))
	if err != nil {
		return err
	}
	if _, err := io.WriteString(file, text); err != nil {
		file.Discard()
		return err
	}
	return file.Commit("")
}

// remove also removes the folders that this leaves empty.
func (t *patcher) remove(name string) error {
	if !t.exists(name) {
		return nil
	}
	if err := t.Files.Remove(t.path(name)); err != nil {
		return fmt.Errorf("cannot remove %s: %w", quoteWord(name), err)
	}
	for dir := path.Dir(name); dir != "." && t.removeIfEmpty(dir); {
		dir = path.Dir(dir)
	}
	return nil
}

func (t *patcher) removeIfEmpty(dir string) bool {
	info, err := t.Files.Lstat(t.path(dir))
	return err == nil && info.IsDir() && t.Files.Remove(t.path(dir)) == nil
}

// addTo starts a file afresh the first time, and then adds to it.
func (t *patcher) addTo(name, text string, perm fs.FileMode) error {
	if name == "-" {
		_, err := io.WriteString(t.Stdout, text)
		return err
	}
	first := !t.written[name] && !strings.HasPrefix(name, "/dev/")
	t.written[name] = true
	if target, err := t.Files.Realpath(t.path(name)); err == nil && first && (name == t.output || name == t.rejects) {
		name = target // a symlink is followed only if the user has named it
	}
	if info, err := t.Files.Lstat(t.path(name)); err == nil && first {
		if info.Mode().IsRegular() {
			return t.put(name, text, info.Mode())
		}
		return t.put(name, text, 0)
	}
	file, err := t.Files.OpenFile(t.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, perm)
	if err == nil {
		_, err = io.WriteString(file, text)
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", quoteWord(name), err)
	}
	return nil
}

// reject reports the hunks that were not applied, and saves them beside a file, if one is named.
func (t *patcher) reject(k *task, beside string, hunks []hunk) error {
	if len(hunks) == 0 {
		return nil
	}
	fate := "FAILED"
	if k.skipped {
		fate = "ignored"
	}
	t.say("%d out of %s %s", len(hunks), plural(len(k.hunks), "hunk"), fate)
	if beside == "" || t.dryRun || t.rejects == "-" {
		t.say("\n")
		return nil
	}
	name := cmp.Or(t.rejects, beside+".rej")
	t.say(" -- saving rejects to file %s\n", quoteWord(name))
	var text strings.Builder
	out := printer{w: &text, format: contextFormat}
	if k.format == unifiedFormat {
		out.format = unifiedFormat
	}
	out.header(cmp.Or(k.from.name, "/dev/null")+k.from.stamp, cmp.Or(k.to.name, "/dev/null")+k.to.stamp)
	for _, h := range hunks {
		out.hunk(h)
	}
	return t.addTo(name, text.String(), 0o666)
}
