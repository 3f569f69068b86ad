package vfscore

import (
	"context"
	"io"
	"path"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Difference is a path that two trees differ in. Before is nil if it was added,
// and After if it was removed. If their paths differ, it was renamed.
type Difference struct {
	Before, After *Version
	// Modified says that the kind, content, mode, owner or xattrs differ. Times
	// and link counts never make a difference.
	Modified bool
	// ContentModified says that the kind, a file's bytes or a symlink's target do.
	ContentModified bool
	// Carried says that it was renamed only in that a folder above it was.
	Carried bool
}

// Version is a node as one side of a Difference has it.
type Version struct {
	// Path starts with a slash.
	Path string
	Attr
	// Target is a symlink's.
	Target string

	side  side
	ended func() error
}

// Content reads a file's bytes. It works only during the call that gave the Version.
func (v *Version) Content() io.Reader { return &storedFile{v: v} }

type storedFile struct {
	v    *Version
	next int64
	rest []byte
}

func (f *storedFile) Read(p []byte) (int, error) {
	if len(f.rest) == 0 {
		size := min(ChunkSize, f.v.Size-f.next*ChunkSize)
		if size <= 0 || f.v.Kind != KindFile {
			return 0, io.EOF
		}
		if err := f.v.ended(); err != nil {
			return 0, err
		}
		var data []byte
		blob, err := f.v.side.Chunk(f.v.side.view, int64(f.v.Ino), f.next)
		if err == nil && blob.ID != 0 {
			data, err = f.v.side.Blob(blob)
		}
		if err != nil {
			return 0, err
		}
		f.rest, f.next = make([]byte, size), f.next+1
		copy(f.rest, data)
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// Diff commits, and calls visit for each path that differs between two trees, in
// the order of a walk; a rename stands at its new path. The trees may change
// meanwhile: it sees one instant. Its cost follows what changed, not the size of
// the trees. An [Attachment] is one path, which is modified if its listing is.
func (w *Workspace) Diff(ctx context.Context, before, after Ref, visit func(Difference) error) error {
	if err := w.catchUp(); err != nil {
		return err
	}
	return w.inspectStore(func(r store.Reader) (err error) {
		d := differ{ended: ctx.Err, before: side{Reader: r}, after: side{Reader: r}, removed: map[int64][]*pathDelta{}}
		if d.before.view, err = findView(r, before); err != nil {
			return err
		}
		if d.after.view, err = findView(r, after); err != nil {
			return err
		}
		c := newComparison(ctx.Err, d.before, d.after)
		c.opaque = true
		root, err := c.all()
		if err != nil {
			return err
		}
		d.flatten(nil, "/", root)
		d.pairRenames()
		for _, p := range d.paths {
			if err := d.report(p, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

type differ struct {
	ended         func() error
	before, after side
	paths         []*pathDelta
	removed       map[int64][]*pathDelta // by the node that had the path
}

type pathDelta struct {
	*delta
	path   string
	parent *pathDelta
	// An added path and a removed one with the same node point at each other.
	partner *pathDelta
}

func (d *differ) flatten(parent *pathDelta, name string, at *delta) {
	p := &pathDelta{delta: at, path: name, parent: parent}
	d.paths = append(d.paths, p)
	if at.after == nil && at.before != nil && !at.skipped {
		d.removed[at.before.Ino] = append(d.removed[at.before.Ino], p)
	}
	for _, child := range at.children {
		d.flatten(p, path.Join(name, child.name), child)
	}
}

func (p *pathDelta) carriedFrom(old *pathDelta) bool {
	return p.name == old.name && p.parent.partner == old.parent
}

func (d *differ) pairRenames() {
	for _, p := range d.paths {
		if p.before != nil || p.after == nil || p.skipped || len(d.removed[p.after.Ino]) == 0 {
			continue
		}
		olds := d.removed[p.after.Ino]
		i := max(0, slices.IndexFunc(olds, p.carriedFrom))
		p.partner, olds[i].partner = olds[i], p
		d.removed[p.after.Ino] = slices.Delete(olds, i, i+1)
	}
}

func (d *differ) report(p *pathDelta, visit func(Difference) error) error {
	old := p
	if p.partner != nil {
		if p.after == nil {
			return nil
		}
		old = p.partner
	}
	same, err := sameState(d.before, old.before, d.after, p.after)
	if err != nil || same && old == p {
		return err
	}
	result := Difference{
		Before: d.version(d.before, old.path, old.before), After: d.version(d.after, p.path, p.after),
		Modified: !same && old.before != nil && p.after != nil, Carried: old != p && p.carriedFrom(old),
	}
	if result.Modified {
		if same, err = sameContent(d.before, old.before, d.after, p.after); err != nil {
			return err
		}
		result.ContentModified = !same
	}
	return visit(result)
}

func (d *differ) version(s side, path string, n *store.Node) *Version {
	if n == nil {
		return nil
	}
	v := &Version{path, attrOf(n), n.Target, s, d.ended}
	if v.Attached {
		v.Target = ""
	}
	return v
}
