package vfscore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Report is the outcome of Check.
type Report struct {
	// Nodes, Blobs and Bytes count what was verified, in all branches and snapshots.
	// What several of them share counts once, and so do the versions of one node.
	Nodes, Blobs, Bytes int64
	// Problems is empty for a sound workspace. It lists at most 10,000.
	Problems []Problem
}

// Problem is one fault of a workspace.
type Problem struct {
	// Ref and Path name the damaged file, if the fault lies in one.
	Ref    Ref
	Path   string
	Detail string
	// Mended says that reads put the fault right, so that nothing is lost.
	Mended bool
	// Uncommitted says that the fault is no damage: the commit before the check has failed, as on a full disk.
	Uncommitted bool
}

const maxProblems = 10_000

// Check commits, and verifies the SQLite file and its pages, the structure of every tree and
// both hashes of every blob. It changes nothing, and work goes on meanwhile.
// Damage is in the report; an error means that the check could not finish.
func (w *Workspace) Check(ctx context.Context) (Report, error) {
	c := checker{id: w.id, badBlobs: map[int64]error{}, blamed: map[int64]bool{}}
	if err := w.store.Damage(); err != nil {
		c.problem(nil, "%v", err)
	} else if err := w.catchUp(); err != nil {
		c.problem(nil, "the last changes are not committed: %v", err)
		c.report.Problems[0].Uncommitted, c.heldUp = !errors.Is(err, ErrDamaged), true
	}
	err := w.readLong(func() error {
		return w.store.Verify(func(r store.Reader) error {
			c.Reader = r
			return c.run(ctx)
		}, func(detail string, mended bool) {
			if len(c.report.Problems) < maxProblems {
				c.report.Problems = append(c.report.Problems, Problem{Detail: detail, Mended: mended})
			}
		})
	})
	// Files come first: they are what a person can act on.
	slices.SortStableFunc(c.report.Problems, func(a, b Problem) int { return min(len(b.Path), 1) - min(len(a.Path), 1) })
	return c.report, err
}

type checker struct {
	store.Reader
	id       []byte
	report   Report
	found    int // problems, also those beyond maxProblems
	badBlobs map[int64]error
	blamed   map[int64]bool // the bad blobs that a problem has named a file for

	// heldUp says that the commit before the check has failed. The tables may then lack
	// the chunks of the files in cutAhead, though they have their rows: see freeAhead.
	heldUp   bool
	cutAhead map[int64]bool

	// The tree being walked is a ref's, or else that of a layer which is kept for others.
	ref  Ref
	kept store.LayerID
}

func (c *checker) problem(at *trail, format string, args ...any) {
	c.found++
	if c.found > maxProblems {
		return
	}
	p := Problem{Ref: c.ref, Path: at.path(), Detail: fmt.Sprintf(format, args...)}
	if c.kept != 0 {
		// No command reaches such a tree, so its path must not pass for one of main's.
		p = Problem{Detail: fmt.Sprintf("a past state that is kept for merges or to undo (layer %d) is damaged at %q: %s; "+
			"it goes with the trees that share it, and 'durafs gc --checkpoints'",
			c.kept, cmp.Or(p.Path, "/"), p.Detail)}
	}
	c.report.Problems = append(c.report.Problems, p)
}

// note turns damage into a problem, so that the check goes on past it.
func (c *checker) note(at *trail, err error) error {
	if errors.Is(err, ErrDamaged) {
		c.problem(at, "%v", err)
		return nil
	}
	return err
}

func (c *checker) run(ctx context.Context) error {
	if err := c.VerifyFile(ctx, func(detail string) { c.problem(nil, "%s", detail) }); err != nil {
		return err
	}
	wellFormed := c.found == 0
	records, _, err := c.Journal()
	if err := c.note(nil, err); err != nil {
		return err
	}
	if c.heldUp {
		c.cutAhead = cutInodes(records)
	}
	err = c.VerifyBlobs(ctx, func(b store.Blob, fault error) {
		c.report.Blobs++
		c.report.Bytes += b.Size
		if fault != nil {
			c.badBlobs[b.ID] = fault
		}
	})
	if err := c.note(nil, err); err != nil {
		return err
	}
	c.report.Nodes, err = c.CountInodes()
	if err := c.note(nil, err); err != nil {
		return err
	}
	if err := c.note(nil, c.trees(ctx, wellFormed)); err != nil {
		return err
	}
	for id, fault := range c.badBlobs {
		if !c.blamed[id] {
			c.problem(nil, "blob %d, which no file uses, is damaged (%v): if gc leaves it, export to a new workspace", id, fault)
		}
	}
	return nil
}

func cutInodes(records []store.Record) map[int64]bool {
	cut := map[int64]bool{}
	for _, r := range records {
		for _, t := range r.Trees {
			for _, n := range t.Nodes {
				cut[n.Ino] = cut[n.Ino] || n.Cut != store.NoCut
			}
		}
	}
	return cut
}

// trees checks every layer and every ref. Only in a well-formed file can it judge a
// tree by what differs from another.
func (c *checker) trees(ctx context.Context, wellFormed bool) error {
	refs, err := c.Refs()
	if err != nil {
		return err
	}
	names := map[store.LayerID][]Ref{}
	for _, ref := range refs {
		names[ref.Layer] = append(names[ref.Layer], refOf(ref.Kind, ref.Name))
	}
	if err := c.note(nil, c.layers(ctx, names, wellFormed)); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		if _, err := c.walkAll(ctx, id, names[id]); err != nil {
			return err
		}
	}
	return nil
}

// layers compares each tree with the nearest sound one under it, so that each layer's
// rows are read once. Only naming damage takes a whole walk of each tree that has it.
// It takes the layers that it has checked out of names.
func (c *checker) layers(ctx context.Context, names map[store.LayerID][]Ref, wellFormed bool) error {
	g, err := c.Graph()
	if err != nil {
		return err
	}
	parts := c.newPartsCheck(g)
	nearest := map[store.LayerID]*store.Layer{}
	for _, l := range g.Stored() {
		known, sound := nearest[l.Parent], false
		switch {
		case !l.Whole:
			err = c.note(nil, c.VerifyLayer(l.ID, func(ino int64) error { return cmp.Or(ctx.Err(), parts.verify(ino)) }))
		case wellFormed && known != nil && parts.soundBeside(ctx, *known, l.Layer):
			sound = true
		default:
			sound, err = c.walkAll(ctx, l.ID, names[l.ID])
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		nearest[l.ID] = known
		if sound {
			nearest[l.ID] = &l.Layer
		}
		delete(names, l.ID)
	}
	return nil
}

// walkAll walks the tree that a layer tops, and names its damage under each of its refs.
func (c *checker) walkAll(ctx context.Context, top store.LayerID, refs []Ref) (sound bool, err error) {
	defer func() { c.ref, c.kept = Ref{}, 0 }()
	if len(refs) == 0 {
		refs, c.kept = []Ref{{}}, top
	}
	before := c.found
	for _, c.ref = range refs {
		if err := c.note(nil, c.newTreeCheck().run(ctx, top)); err != nil || c.found == before {
			return err == nil, err
		}
	}
	return false, nil
}
