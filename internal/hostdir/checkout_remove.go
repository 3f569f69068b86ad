package hostdir

import (
	"errors"
	"maps"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/treepath"
)

// remove deletes a path that the index has, but not the folder's own changes to it or under it.
func (c *checkout) remove(name string) error {
	e := c.index.Get(name)
	st, err := c.host.Stat(name)
	switch {
	case isAbsent(err), err == nil && e.isFolder() && !st.isFolder(): // both sides removed it
		err = nil
	case err == nil && e.isFolder():
		err = c.removeFolder(name, e)
	case err == nil:
		err = c.removeFile(name, e)
	}
	if err == nil {
		c.index.forget(name)
		c.removed = true
	}
	return err
}

func (c *checkout) removeFile(name string, e *Entry) error {
	found, err := c.unedited(name, e)
	if err != nil {
		return err
	}
	dir, err := c.touch(treepath.Parent(name))
	if err != nil {
		return err
	}
	return c.uninstall(dir, path.Base(name), found)
}

func (c *checkout) removeFolder(name string, e *Entry) error {
	_, edited := c.unedited(name, e)
	for _, child := range slices.Sorted(maps.Keys(c.index.entries[name])) {
		if err := c.settle(treepath.Under(name)+child, c.remove(treepath.Under(name)+child)); err != nil {
			return err
		}
	}
	if edited != nil {
		return edited
	}
	if err := c.removeUnsaved(name); err != nil || c.spared[name] {
		return err
	}
	return c.rmdir(name)
}

func (c *checkout) rmdir(name string) error {
	dir, err := c.touch(treepath.Parent(name))
	if err != nil {
		return err
	}
	if err = unix.Unlinkat(dir.fd, path.Base(name), unix.AT_REMOVEDIR); errors.Is(err, unix.ENOTEMPTY) {
		return ErrMoving
	} else if err == nil {
		delete(c.folders, name)
	}
	return err
}

// removeUnsaved empties a folder, if all that is left in it is of the sorts that are never saved.
func (c *checkout) removeUnsaved(dir string) error {
	names, err := c.host.list(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		st, err := c.host.Stat(treepath.Under(dir) + name)
		if err != nil {
			return err
		}
		if isKept(st.Kind()) && !c.index.Root.isTemp(name) && !c.spared[treepath.Under(dir)+name] && !c.ignore.Skips(treepath.Under(dir)+name, st.Kind()) {
			return ErrMoving
		}
	}
	if c.KeepsUnsaved && slices.ContainsFunc(names, func(name string) bool { return !c.index.Root.isTemp(name) }) {
		c.spared[dir] = true // the next scan takes it for a new one
		return nil
	}
	dispose := c.removeWhole
	for _, d := range c.diverted {
		if treepath.Within(dir, d.From) && c.index.Get(d.To).isFolder() {
			dispose = func(name string) error { return c.rescue(name, d.To+name[len(d.From):]) }
		}
	}
	for _, name := range names {
		if c.index.Root.isTemp(name) {
			err = c.lift(dir, name)
		} else {
			err = dispose(treepath.Under(dir) + name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lift moves a temporary name out of a folder that is about to go, since a program may have its file open.
func (c *checkout) lift(dir, temp string) error {
	for _, name := range []string{dir, treepath.Parent(dir)} {
		if _, err := c.touch(name); err != nil {
			return err
		}
	}
	return c.host.across(treepath.Under(dir)+temp, treepath.Under(treepath.Parent(dir))+temp, moveIfFree)
}

// removeWhole is rm -r, and stops at a mount point.
func (c *checkout) removeWhole(name string) error {
	dir, err := c.touch(treepath.Parent(name))
	if err != nil {
		return err
	}
	st, err := dir.Stat(path.Base(name))
	switch {
	case err != nil:
		return err
	case !st.isFolder():
		return dir.Remove(path.Base(name))
	case st.Mount:
		return unix.EBUSY
	}
	children, err := c.host.list(name)
	for _, child := range children {
		if err == nil {
			err = c.removeWhole(treepath.Under(name) + child)
		}
	}
	if err != nil {
		return err
	}
	return c.rmdir(name)
}

// rescue moves an ignored path along with its folder, which has only lost its name.
func (c *checkout) rescue(name, to string) error {
	for i := range len(to) {
		if to[i] != '/' || c.index.Get(to[:i]).isFolder() {
			continue
		}
		dir, err := c.touch(treepath.Parent(to[:i]))
		if err != nil {
			return err
		}
		if err := unix.Mkdirat(dir.fd, path.Base(to[:i]), 0o777); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	for _, dir := range []string{treepath.Parent(name), treepath.Parent(to)} {
		if _, err := c.touch(dir); err != nil {
			return err
		}
	}
	err := c.host.across(name, to, moveIfFree)
	for n := 1; errors.Is(err, ErrMoving); n++ {
		err = c.host.across(name, c.policy.Aside(to, n), moveIfFree)
	}
	return err
}
