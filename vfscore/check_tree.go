package vfscore

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// treeCheck walks one tree in the store.
type treeCheck struct {
	*checker
	view    store.View
	links   map[int64]*linked
	folders map[int64]bool
	queue   []reached // folders whose entries are still to check
	totals  store.Totals
	inodes  int64 // the sum of the numbers of the nodes that totals counts
}

// trail is a path that is spelled out only for a problem, since that costs its depth.
// The root's has no parent.
type trail struct {
	parent *trail
	name   string
}

// path returns "" for no trail.
func (t *trail) path() string {
	if t == nil {
		return ""
	}
	var names []string
	for ; t.parent != nil; t = t.parent {
		names = append(names, t.name)
	}
	slices.Reverse(names)
	return "/" + path.Join(names...)
}

// linked tracks a node that has several names.
type linked struct {
	path         *trail
	nlink, names int64
}

type reached struct {
	path *trail
	row  store.Node
}

func (c *checker) newTreeCheck() *treeCheck {
	return &treeCheck{checker: c, links: map[int64]*linked{}, folders: map[int64]bool{}}
}

func (c *treeCheck) run(ctx context.Context, top store.LayerID) (err error) {
	if c.view, err = c.View(top); err != nil {
		return err
	}
	root := store.Dirent{Parent: int64(RootIno), Ino: int64(RootIno), Kind: int64(KindDir)}
	if err := c.entry(&trail{}, root); err != nil {
		return err
	}
	for len(c.queue) > 0 {
		dir := c.queue[len(c.queue)-1]
		c.queue = c.queue[:len(c.queue)-1]
		if err := c.note(dir.path, c.folder(ctx, dir)); err != nil {
			return err
		}
	}
	for _, l := range c.links {
		if l.names != l.nlink {
			c.problem(l.path, "it has %d names, but a link count of %d", l.names, l.nlink)
		}
	}
	return c.compareTotals()
}

func (c *treeCheck) compareTotals() error {
	unlinked, err := c.Unlinked(c.view)
	if err != nil {
		return err
	}
	for _, row := range unlinked {
		c.count(row)
		if err := c.note(nil, c.parts(nil, row)); err != nil {
			return err
		}
	}
	tree := c.ref.String()
	if c.kept != 0 {
		tree = "it"
	}
	stored, inodes, err := c.CountNodes(c.view)
	if err != nil {
		return err
	}
	if stored != c.totals.Nodes {
		c.problem(nil, "%s has %d nodes, but paths lead to %d", tree, stored, c.totals.Nodes)
	} else if inodes != c.inodes {
		c.problem(nil, "%s has a node that no path leads to, while two names lead to one that should have one", tree)
	}
	top, err := c.Layer(c.view.Top())
	if err == nil && top.Totals != c.totals {
		c.problem(nil, "%s has totals of %+v, but holds %+v", tree, top.Totals, c.totals)
	}
	return err
}

func (c *treeCheck) count(row store.Node) {
	c.totals.Nodes++
	c.inodes += row.Ino
	if Kind(row.Kind) == KindFile {
		c.totals.Bytes += row.Size
	}
}

func (c *treeCheck) folder(ctx context.Context, dir reached) error {
	var entries, folders int64
	for after := int64(0); after < store.End; {
		page, through, err := c.Dirents(c.view.From(dir.row.Layer), dir.row.Ino, after, maxPage)
		if err != nil {
			return err
		}
		for _, d := range page {
			name := &trail{dir.path, d.Name}
			if checkName(d.Name) != nil || cookie(c.id, d.Name) != d.Cookie {
				c.problem(dir.path, "its entry %q is malformed", d.Name)
			}
			if err := c.note(name, c.entry(name, d)); err != nil {
				return err
			}
			entries++
			if Kind(d.Kind) == KindDir {
				folders++
			}
		}
		after = through
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if entries != dir.row.Size || folders+2 != dir.row.Nlink {
		c.problem(dir.path, "it has %d entries and %d folders, but records %d and %d", entries, folders, dir.row.Size, dir.row.Nlink-2)
	}
	return nil
}

// entry checks the node that a name points at.
func (c *treeCheck) entry(name *trail, d store.Dirent) error {
	row, found, err := c.Node(c.view, d.Ino)
	switch {
	case err != nil:
		return err
	case !found:
		return fmt.Errorf("%w: inode %d is missing", ErrDamaged, d.Ino)
	case row.Kind != d.Kind || !Kind(row.Kind).valid():
		c.problem(name, "it is listed as a %s, but is a %s", Kind(d.Kind), Kind(row.Kind))
	}
	if Kind(row.Kind) == KindDir {
		if c.folders[row.Ino] {
			return fmt.Errorf("%w: the folder has a second name", ErrDamaged)
		}
		if row.Parent != d.Parent {
			c.problem(name, "it records the wrong parent")
		}
		c.folders[row.Ino] = true
		c.queue = append(c.queue, reached{name, row})
	}
	if Kind(row.Kind) == KindDir || c.firstName(name, row) {
		c.count(row)
	}
	return c.parts(name, row)
}

// parts checks a node's xattrs and chunks.
func (c *treeCheck) parts(name *trail, row store.Node) error {
	if row.Xattrs != 0 {
		xattrs, err := c.Xattrs(c.view, row.Ino)
		if err != nil {
			return err
		}
		if int64(len(xattrs)) != row.Xattrs {
			c.problem(name, "it has %d xattrs, but records %d", len(xattrs), row.Xattrs)
		}
	}
	if Kind(row.Kind) != KindFile {
		return nil
	}
	return c.file(name, row)
}

func (c *treeCheck) firstName(name *trail, row store.Node) bool {
	if row.Nlink == 1 {
		return true
	}
	if c.links[row.Ino] == nil {
		c.links[row.Ino] = &linked{path: name, nlink: row.Nlink}
	}
	c.links[row.Ino].names++
	return c.links[row.Ino].names == 1
}

// file checks a file's chunks, and reports its first bad one.
func (c *treeCheck) file(name *trail, row store.Node) error {
	var used, bad int64
	var first error
	err := c.Chunks(c.view.From(row.Layer), row.Ino, 0, store.End, func(chunk store.Chunk) bool {
		used += chunk.Blob.Size
		start := chunk.Index * ChunkSize
		fault := c.chunkFault(chunk)
		if c.badBlobs[chunk.Blob.ID] != nil {
			c.blamed[chunk.Blob.ID] = true
		} else if start+chunk.Blob.Size > row.Size && !c.cutAhead[row.Ino] {
			fault = misfit(chunk)
		}
		if fault != nil {
			bad++
			if bad == 1 {
				first = fmt.Errorf("the chunk at byte %d is damaged: %w", start, fault)
			}
		}
		return true
	})
	switch {
	case bad > 1:
		c.problem(name, "%v (and %d more chunks)", first, bad-1)
	case bad == 1:
		c.problem(name, "%v", first)
	case err == nil && used != row.Used && !c.cutAhead[row.Ino]:
		c.problem(name, "it holds %d bytes of data, but records %d", used, row.Used)
	}
	return err
}
