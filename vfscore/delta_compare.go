package vfscore

import "github.com/durafs/durafs/vfscore/internal/store"

// comparison walks two trees together. Where they share a folder, it visits
// only the names that the layers between them touch.
type comparison struct {
	before, after side
	// pace is called often, with no statement under way. The walk ends if that fails.
	pace func() error
	// skip, if set, says which paths are only to be marked as skipped if they differ.
	skip func(path string, kind Kind) (bool, error)
	// opaque has it take an attachment for an empty folder. Its top folder differs whenever its listing does.
	opaque bool
	// suspects has, for each folder, the cookies of the names that may differ
	// or lead to a difference. It is nil until it is needed.
	suspects map[int64]map[string]int64
	traced   map[int64]bool
	above    map[[2]int64]bool // the pairs of folders being walked
}

func newComparison(pace func() error, before, after side) *comparison {
	return &comparison{before: before, after: after, pace: pace, traced: map[int64]bool{}, above: map[[2]int64]bool{}}
}

// all returns the delta of the root. It counts as a difference any change
// to a node, even of its times alone.
func (c *comparison) all() (*delta, error) {
	root, err := c.root()
	if err != nil {
		return nil, err
	}
	return root, c.fill(root, "")
}

func (c *comparison) root() (root *delta, err error) {
	root = &delta{}
	if root.before, err = c.before.node(int64(RootIno)); err != nil {
		return nil, err
	}
	root.after, err = c.after.node(int64(RootIno))
	return root, err
}

// findSuspects traces the keys in the layers that the trees do not share.
func (c *comparison) findSuspects() error {
	c.suspects = map[int64]map[string]int64{}
	var entries []store.Dirent
	err := c.before.Changes(c.before.view, c.after.view, func(ino int64) error {
		c.traced[ino] = true
		return nil
	}, func(d store.Dirent) error {
		entries = append(entries, d)
		return nil
	})
	if err == nil {
		err = c.before.ChangedNames(c.before.view, c.after.view, func(d store.Dirent) { entries = append(entries, d) })
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = c.suspect(entries[i])
	}
	return err
}

// trace suspects every name that has ever led to a node.
func (c *comparison) trace(ino int64) error {
	if c.traced[ino] {
		return nil
	}
	c.traced[ino] = true
	if err := c.pace(); err != nil {
		return err
	}
	names, err := c.before.Names(ino)
	for i := 0; i < len(names) && err == nil; i++ {
		err = c.suspect(names[i])
	}
	return err
}

func (c *comparison) suspect(d store.Dirent) error {
	if c.suspects[d.Parent] == nil {
		c.suspects[d.Parent] = map[string]int64{}
	}
	c.suspects[d.Parent][d.Name] = d.Cookie
	return c.trace(d.Parent)
}

// inside returns the nodes of d whose entries count, and nil for the others.
func (c *comparison) inside(d *delta) (before, after *store.Node) {
	open := func(n *store.Node) *store.Node {
		if !isFolder(n) || c.opaque && isAttached(n) {
			return nil
		}
		return n
	}
	return open(d.before), open(d.after)
}

// names returns the names under d that may differ, with their cookies.
func (c *comparison) names(d *delta) (names map[string]int64, err error) {
	before, after := c.inside(d)
	if before != nil && before.Ino == inoOf(after) {
		if c.suspects == nil {
			err = c.findSuspects()
		}
		return c.suspects[d.before.Ino], err
	}
	names = map[string]int64{}
	for i, dir := range []*store.Node{before, after} {
		if s := []side{c.before, c.after}[i]; isFolder(dir) {
			entries, err := s.AllDirents(s.view, dir.Ino)
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				names[e.Name] = e.Cookie
			}
		}
	}
	return names, nil
}

// child reads what the two trees have under a name in d.
func (c *comparison) child(d *delta, name string, cookie int64) (child *delta, err error) {
	child = &delta{name: name, cookie: cookie}
	before, after := c.inside(d)
	if child.before, err = c.before.child(before, cookie, name); err != nil {
		return nil, err
	}
	child.after, err = c.after.child(after, cookie, name)
	return child, err
}

// eachChild visits the names under d that may differ, and that one of the trees has, until visit has had enough.
func (c *comparison) eachChild(d *delta, visit func(*delta) (enough bool, err error)) (enough bool, err error) {
	if !isFolder(d.before) && !isFolder(d.after) {
		return false, c.pace()
	}
	pair := [2]int64{inoOf(d.before), inoOf(d.after)}
	if c.above[pair] {
		return false, errCycle
	}
	c.above[pair] = true
	defer delete(c.above, pair)
	names, err := c.names(d)
	if err != nil {
		return false, err
	}
	for name, cookie := range names {
		child, err := c.child(d, name, cookie)
		if err == nil && (child.before != nil || child.after != nil) {
			enough, err = visit(child)
		}
		if enough || err != nil {
			return enough, err
		}
	}
	return false, nil
}

// fill finds the deltas under d, which is at dir.
func (c *comparison) fill(d *delta, dir string) error {
	_, err := c.eachChild(d, func(child *delta) (bool, error) {
		differs, err := c.examine(child, joinPath(dir, child.name))
		if differs {
			d.children = append(d.children, child)
		}
		return false, err
	})
	d.sortChildren()
	return err
}

// examine fills a delta, or marks it as skipped, and says whether there is anything to it.
func (c *comparison) examine(d *delta, path string) (differs bool, err error) {
	touched := inoOf(d.before) != inoOf(d.after) || d.before.Rev != d.after.Rev
	if c.skip != nil && d.hasAttachment() {
		d.skipped = true
	} else if c.skip != nil && (touched || isFolder(d.after)) {
		if d.skipped, err = c.skip(path, d.kind()); err != nil {
			return false, err
		}
	}
	if d.skipped {
		return c.differs(d)
	}
	err = c.fill(d, path)
	return touched || len(d.children) > 0, err
}

// differs looks no further than the first difference in more than times, at d or under it.
func (c *comparison) differs(d *delta) (bool, error) {
	if same, err := sameState(c.before, d.before, c.after, d.after); !same || err != nil {
		return true, err
	}
	return c.eachChild(d, c.differs)
}
