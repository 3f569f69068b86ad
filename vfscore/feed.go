package vfscore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Changed is a path whose state may have changed.
type Changed struct {
	Path string
	Kind Kind // 0 for a tombstone
	// Rev is the greatest of Placed and the revision of the node's last change. All the
	// paths of one node have the same: the greatest among them.
	Rev uint64
	// Placed is when this path came to lead to this node: the newest revision among the
	// entries on the way, or the horizon. For a tombstone it is Rev. Whatever was under
	// the path before that is gone, unless it is listed too.
	Placed uint64
	ino    int64
}

// Changes lists the paths whose Rev is above since, once each, by Rev and then by path.
// Its cost follows the list's length, not the tree's size. A deleted folder is one
// tombstone. A tombstone is listed only if it is newer than its folder's Placed.
//
// The root's Placed is the horizon: the newest of the tree's creation, the start of
// tombstones, and the last one dropped. So an older since lists the whole tree.
//
// skip, unless nil, is asked about each folder on the way to a path, top down, and then
// about the path (not about tombstones, nor the root). What it accepts is left out, with
// all under it, and is not walked.
func (in *Instant) Changes(ctx context.Context, since uint64, skip func(path string, kind Kind) bool) ([]Changed, error) {
	f := feed{
		pathReader: &in.pathReader, ctx: ctx, since: revision(since), skip: skip,
		skipped: map[string]bool{"": false}, listed: map[int64]bool{},
	}
	if skip == nil {
		f.skip = func(string, Kind) bool { return false }
	}
	if err := f.gather(); err != nil {
		return nil, err
	}
	slices.SortFunc(f.list, func(a, b Changed) int {
		if a.Rev != b.Rev {
			return cmp.Compare(a.Rev, b.Rev)
		}
		return strings.Compare(a.Path, b.Path)
	})
	return f.list, nil
}

// Load returns the state of a path that Changes listed, without walking to it.
func (in *Instant) Load(c Changed) (State, error) {
	switch {
	case c.Kind == 0:
		return State{}, nil
	case c.ino == 0:
		return in.State(c.Path)
	}
	n, err := in.in.node(c.ino)
	if err != nil {
		return State{}, err
	}
	return in.state(n)
}

// feed is one call of Changes. A path that was placed after since is found by a walk
// from the highest new entry on its way. Any other is found by its node's row.
type feed struct {
	*pathReader
	ctx     context.Context
	since   int64
	skip    func(string, Kind) bool
	skipped map[string]bool // what skip said of folders
	listed  map[int64]bool  // folders, and nodes with several names
	list    []Changed
}

func (f *feed) gather() error {
	if f.since < f.ref.Horizon {
		return f.walk(spot{"", f.ref.Horizon}, int64(RootIno))
	}
	layers := map[int64][]store.LayerID{}
	err := f.in.NodesSince(f.in.view, f.since, func(ino int64, layer store.LayerID) error {
		layers[ino] = append(layers[ino], layer)
		return nil
	})
	if err != nil {
		return err
	}
	for ino, changedIn := range layers {
		if err := f.changedNode(ino, changedIn); err != nil {
			return err
		}
	}
	return f.in.Tombstones(f.ref.Born, f.since, f.tombstone)
}

func (f *feed) add(at spot, n *store.Node, rev int64) {
	f.list = append(f.list, Changed{at.path, Kind(n.Kind), uint64(max(rev, at.placed)), uint64(at.placed), n.Ino})
}

// leavesOut asks skip about a path, unless a folder on the way is left out.
func (f *feed) leavesOut(path string, kind Kind) bool {
	if skipped, known := f.skipped[path]; known {
		return skipped
	}
	dir, _ := splitPath(path)
	skipped := f.leavesOut(dir, KindDir) || f.skip(path, kind)
	if kind == KindDir {
		f.skipped[path] = skipped
	}
	return skipped
}

// changedNode lists a node whose rows in some layers are new.
func (f *feed) changedNode(ino int64, layers []store.LayerID) error {
	if err := f.ctx.Err(); err != nil {
		return err
	}
	n, found, err := f.in.Node(f.in.view, ino)
	switch {
	case !found || n.Nlink == 0:
		return err
	case isAttached(&n):
		return f.changedAttached(&n)
	case !isFolder(&n):
		return f.allNames(&n)
	}
	at, err := f.spotOf(ino)
	if err != nil || at.placed > f.since || f.leavesOut(at.path, KindDir) {
		return err
	}
	f.add(at, &n, n.Rev)
	var entries []store.Dirent
	for _, layer := range layers {
		some, err := f.in.DirentsSince(f.in.view, layer, ino, f.since)
		if err != nil {
			return err
		}
		entries = append(entries, some...)
	}
	slices.SortFunc(entries, store.Dirent.Compare)
	return f.walkAll(at, slices.Compact(entries))
}

// changedAttached lists an attachment's top folder as what stands in for it, and nothing that it holds.
func (f *feed) changedAttached(n *store.Node) error {
	if !isAttachment(n) {
		return nil
	}
	at, err := f.spotOf(n.Ino)
	if err == nil && at.placed <= f.since {
		f.addAttachment(at, n)
	}
	return err
}

func (f *feed) addAttachment(at spot, top *store.Node) {
	if !f.leavesOut(at.path, KindSymlink) {
		f.add(at, &store.Node{Ino: top.Ino, Kind: int64(KindSymlink)}, top.Rev)
	}
}

// allNames lists a node that is no folder. If it has only a new path, a walk does that.
func (f *feed) allNames(n *store.Node) error {
	if f.listed[n.Ino] {
		return nil
	}
	spots, err := f.spotsOf(n.Ino, n.Nlink)
	if err != nil || n.Nlink == 1 && spots[0].placed > f.since {
		return err
	}
	f.listed[n.Ino] = true
	spots = slices.DeleteFunc(spots, func(at spot) bool { return f.leavesOut(at.path, Kind(n.Kind)) })
	rev := n.Rev
	for _, at := range spots {
		rev = max(rev, at.placed)
	}
	for _, at := range spots {
		f.add(at, n, rev)
	}
	return nil
}

func (f *feed) walkAll(dir spot, entries []store.Dirent) error {
	for _, d := range entries {
		if at := dir.child(d); !f.leavesOut(at.path, Kind(d.Kind)) {
			if err := f.walk(at, d.Ino); err != nil {
				return err
			}
		}
	}
	return f.ctx.Err()
}

// walk lists a path that is new, and all under it.
func (f *feed) walk(at spot, ino int64) error {
	n, err := f.in.node(ino)
	switch {
	case err != nil:
		return err
	case isAttached(n):
		f.addAttachment(at, n)
		return nil
	case !isFolder(n) && n.Nlink > 1:
		return f.allNames(n)
	}
	f.add(at, n, n.Rev)
	if !isFolder(n) {
		return nil
	}
	if f.listed[ino] {
		return errCycle
	}
	f.listed[ino] = true
	entries, err := f.entries(n)
	if err != nil {
		return err
	}
	return f.walkAll(at, entries)
}

// tombstone lists a removal, unless the name has come back.
func (f *feed) tombstone(d store.Dirent) error {
	dir, err := f.spotOf(d.Parent)
	if err != nil || d.Rev <= dir.placed || f.leavesOut(dir.path, KindDir) {
		return err
	}
	if n, err := f.in.node(d.Parent); err != nil || isAttached(n) {
		return err
	}
	_, back, err := f.in.Dirent(f.in.view, d.Parent, cookie(f.id, d.Name), d.Name)
	if !back {
		f.add(dir.child(d), &store.Node{}, d.Rev)
	}
	return cmp.Or(err, f.ctx.Err())
}
