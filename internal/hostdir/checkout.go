package hostdir

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// checkout is one pass over the tree's feed.
type checkout struct {
	*Folder
	host    *Root
	ignore  *gitignore.Rules
	in      *vfscore.Instant
	changes []vfscore.Changed // by path

	folders  map[string]*touchedDir
	links    map[uint64][]string // the names that each linked file has been given
	listings map[string][]string
	diverted []Move
	spared   map[string]bool // the removed folders that stay, by KeepsUnsaved
	written  []string
	failures pathErrors
	held     bool // a change was left for later
	removed  bool
}

// Checkout writes what changed in the tree to the folder, except where that has changes of
// its own. A path that cannot be written is an error, but the rest is written all the same.
func (f *Folder) Checkout(ctx context.Context, ignore *gitignore.Rules) error {
	host, err := f.open(ignore)
	if err != nil {
		return err
	}
	defer host.Close()
	in, err := f.tree.Instant()
	if err != nil {
		return err
	}
	defer in.Close()
	c := &checkout{
		Folder: f, host: host, ignore: ignore, in: in,
		folders: map[string]*touchedDir{}, links: map[uint64][]string{}, listings: map[string][]string{}, spared: map[string]bool{},
	}
	err = errors.Join(c.run(ctx), c.finishFolders())
	c.sumLinks()
	if f.behind = c.held || err != nil; !f.behind {
		f.index.Cursor = in.Mark().Rev
	}
	in.Close()
	return errors.Join(err, c.conclude(), c.failures.err())
}

// run removes before it writes, so that a name that differs only in case is free.
func (c *checkout) run(ctx context.Context) error {
	if changed, err := c.in.ChangedSince(c.index.Cursor); err != nil || !changed && c.index.Cursor > 0 {
		return err
	}
	if err := c.list(ctx); err != nil {
		return err
	}
	if err := c.placeCopies(ctx); err != nil {
		return err
	}
	if err := c.each(ctx, "", c.clear); err != nil {
		return err
	}
	if c.removed && c.index.Collided {
		c.index.compareAll()
		if err := c.list(ctx); err != nil {
			return err
		}
	}
	return c.each(ctx, "", c.place)
}

// placeCopies writes the copies of the folders that have lost their names, ready to take in what is ignored.
func (c *checkout) placeCopies(ctx context.Context) error {
	moves, err := c.policy.Moves(c.in)
	if err != nil {
		return err
	}
	for _, d := range moves {
		if !c.index.Get(d.From).isFolder() {
			continue
		}
		held, err := c.in.State(d.From)
		if err == nil && held.Kind != vfscore.KindDir {
			c.diverted, err = append(c.diverted, d), c.each(ctx, d.To, c.place)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checkout) list(ctx context.Context) (err error) {
	// A file can give way to a folder that is ignored, and so is not listed.
	displaced := map[string]bool{}
	c.changes, err = c.in.Changes(ctx, c.index.Cursor, func(name string, kind vfscore.Kind) bool {
		skip := c.ignore.Skips(name, kind)
		if skip && c.index.Get(name) != nil {
			displaced[name] = true
		}
		return skip
	})
	for name := range displaced {
		c.changes = append(c.changes, vfscore.Changed{Path: name})
	}
	slices.SortFunc(c.changes, func(a, b vfscore.Changed) int { return strings.Compare(a.Path, b.Path) })
	c.index.Collided = c.index.Collided && c.index.Cursor > 0
	return err
}

func (c *checkout) lists(name string) bool {
	_, found := slices.BinarySearchFunc(c.changes, name, func(ch vfscore.Changed, name string) int { return strings.Compare(ch.Path, name) })
	return found
}

// each takes a step for the changes within a folder, and returns only an error that ends the checkout.
func (c *checkout) each(ctx context.Context, dir string, step func(context.Context, vfscore.Changed) error) error {
	for _, ch := range c.changes {
		if !treepath.Within(ch.Path, dir) {
			continue
		}
		if err := errors.Join(c.settle(ch.Path, step(ctx, ch)), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// settle holds the cursor for a path that failed. If the folder's own changes were in the way, a scan will see to them.
func (c *checkout) settle(name string, err error) error {
	if err == nil || isStoreError(err) {
		return err
	}
	if c.held = true; !errors.Is(err, ErrMoving) && !isAbsent(err) {
		c.failures.add("write", c.dir, name, err)
	}
	return nil
}

// clear removes what a change does away with.
func (c *checkout) clear(_ context.Context, ch vfscore.Changed) error {
	e := c.index.Get(ch.Path)
	switch {
	case e == nil:
		return nil
	case e.Kind() != ch.Kind:
		return c.remove(ch.Path)
	case ch.Placed <= c.index.Cursor && c.index.Cursor > 0:
		return nil
	}
	for child := range c.index.entries[ch.Path] {
		if name := treepath.Under(ch.Path) + child; !c.lists(name) {
			if err := c.settle(name, c.remove(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// place writes a change.
func (c *checkout) place(ctx context.Context, ch vfscore.Changed) error {
	e := c.index.Get(ch.Path)
	switch {
	case ch.Kind == 0, e != nil && e.Kind() != ch.Kind, !c.index.Get(treepath.Parent(ch.Path)).isFolder():
		return nil // done, or held already, or in a folder that the host cannot have
	case !isKept(ch.Kind) || c.index.Root.isTemp(path.Base(ch.Path)):
		c.warn("not written", ch.Path, "it is a socket or a device, or its name is reserved")
		return nil
	}
	s, err := c.in.Load(ch)
	if err != nil {
		return storeError{err}
	}
	if e == nil {
		err = c.requireFree(ch.Path)
	}
	if err == nil && ch.Kind == vfscore.KindDir {
		err = c.placeFolder(ch, s, e)
	} else if err == nil {
		err = c.placeFile(ctx, ch.Path, s, e)
	}
	if e == nil && isUnrepresentable(err) {
		c.warn("not written", ch.Path, err)
		return nil
	}
	return err
}

var errCollides = errors.New("the host takes its name for another")

func isUnrepresentable(err error) bool {
	return !isStoreError(err) &&
		(errors.Is(err, errCollides) || errors.Is(err, unix.EILSEQ) || errors.Is(err, unix.ENAMETOOLONG) || isUnsupported(err))
}

// requireFree checks that the host does not take a new name for one that differs, say in case.
func (c *checkout) requireFree(name string) (err error) {
	st, err := c.host.Stat(name)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return err
	}
	dir := treepath.Parent(name)
	listed := func() bool {
		_, found := slices.BinarySearch(c.listings[dir], path.Base(name))
		return found
	}
	if !listed() { // it may be newer than the listing
		if c.listings[dir], err = c.host.list(dir); err != nil {
			return err
		}
		slices.Sort(c.listings[dir])
	}
	if !listed() {
		c.index.Collided, c.index.urgent = true, true
		return errCollides
	}
	if !isKept(st.Kind()) || c.ignore.Skips(name, st.Kind()) {
		c.warn("not written", name, "something that is not saved has its name")
		return ErrMoving
	}
	if !st.isFolder() {
		return ErrMoving
	}
	return nil
}

// unedited returns a path's stamp, or ErrMoving if it holds anything that its entry does not stand for.
func (c *checkout) unedited(name string, e *Entry) (Stamp, error) {
	st, err := c.host.Stat(name)
	if err != nil || e.vouchesFor(st.Stamp, e.Names) {
		return st.Stamp, err
	}
	if !e.hasBase() || st.Mode != e.Mode || st.Size != e.Size {
		return st.Stamp, ErrMoving
	}
	n, err := c.host.read(name, nil)
	switch {
	case errors.Is(err, unix.EACCES) && e.renamedTo(st.Stamp):
		return st.Stamp, nil
	case err == nil && !n.like(e.Look):
		err = ErrMoving
	}
	return n.Stamp, err
}
