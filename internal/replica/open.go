package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/vfscore"
)

// Open takes a workspace's lease, and opens its copy at path, which it first restores if that
// is missing or behind. A file that the bucket has no workspace for becomes that workspace.
// Beside vfscore.Open's errors, it fails with an *OwnedError or ErrUnavailable.
func (s *Store) Open(ctx context.Context, name, path string, opts vfscore.Options) (*Workspace, error) {
	w := &Workspace{s: s, name: name, path: path, backlog: newBacklog(), hurry: make(chan struct{}, 1)}
	var local localCopy
	var isNew bool
	err := s.contend(ctx, name, path, func(seen sighting, found localCopy) (err error) {
		if local = found; seen.Deleted && local.tag.Location == s.String() {
			if err := s.discard(name, local, seen.head); err != nil {
				return err
			}
			local = localCopy{path: path}
		}
		if seen.empty() && !local.exists && !opts.Create {
			return fs.ErrNotExist
		}
		next := head{ID: seen.ID, Owner: &s.opts.Self, LeaseMS: s.opts.Lease.Milliseconds(), State: seen.dated().State}
		if seen.Deleted {
			// This is the last head to name that folder.
			if err := s.dispose(ctx, name, seen.ID); err != nil {
				s.log.Warn("cannot remove what is left of a deleted workspace", "error", err)
			}
		}
		if isNew = seen.Deleted || seen.etag == ifAbsent; isNew {
			next.ID = token()
		}
		w.lease, err = s.replace(ctx, name, seen, next)
		return err
	})
	if err != nil {
		return nil, err
	}

	h := w.lease.current()
	w.sweeper = &sweeper{s: s, folder: h.folder(name), wake: make(chan struct{}, 1), listed: isNew, known: map[string]bool{}}
	if h.RetainMS != nil {
		w.sweeper.keeper = &keeper{s: s, name: name, id: h.ID, retention: h.retention(), now: time.Now, listed: isNew}
	}
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w.cancel, w.ended, w.term = cancel, background.Done(), h.Term
	w.running.Go(func() {
		defer cancel()
		w.lease.keep(background)
	})
	t, err := w.prepare(ctx, h, local)
	if err == nil {
		opts.Create, opts.Follower = h.empty(), follower{w.backlog, w}
		w.Workspace, err = vfscore.Open(path, opts)
	}
	if err != nil {
		w.halt()
		if w.lease.release(context.WithoutCancel(ctx)); w.lease.loss() != nil {
			err = w.lease.loss() // and what was missing, the new owner may have deleted
		}
		return nil, err
	}
	w.file, _ = os.Stat(path) // without it, the copy is never noted as clean
	p := &shipper{
		s: s, ws: w.Workspace, lease: w.lease, backlog: w.backlog, sweeper: w.sweeper, hurry: w.hurry,
		table: t, claim: h.Claim, next: objectID{h.Term, 1}, slots: make(chan struct{}, maxUploads),
	}
	if t.count() > 0 {
		p.state = h.State
	}
	w.running.Go(func() { p.run(background) })
	w.running.Go(func() { w.sweeper.run(background) })
	return w, nil
}

// prepare leaves a current copy in place, and in the backlog all that it may have beyond the table.
func (w *Workspace) prepare(ctx context.Context, h head, local localCopy) (*table, error) {
	w.tag = tag{Location: w.s.String(), ID: h.ID, Base: h.State.Author, Claim: h.Claim, Term: h.Term}
	if h.empty() {
		if local.tag.Location == w.tag.Location && local.tag.ID != h.ID {
			w.resent.Store(&damagedError{w.s.bucket.of(headsFolder + w.name), faultMissing})
		}
		w.backlog.Wrote(nil)
		return newTable(), durable.SaveJSON(w.path+tagSuffix, w.tag)
	}
	t, err := w.s.loadTable(ctx, w.name, h)
	damage, damaged := errors.AsType[*damagedError](err)
	if err != nil && !damaged {
		return nil, err
	}
	if !local.current(h) {
		if damaged {
			return nil, damage
		}
		return t, w.replaceCopy(ctx, h, t, local)
	}
	if !damaged && local.clean && local.tag.Closed.Stamp != h.State.Stamp {
		damage = &damagedError{w.s.bucket.of(headsFolder + w.name), "it is not the last one, so its packs may be gone"}
	}
	// In both cases, any page of the copy may take the place of the bucket's.
	if damage != nil || !local.clean {
		unfit := local.vet(ctx, h.State)
		if errors.Is(unfit, errUnfit) {
			w.s.log.Warn("the bucket's copy is needed", "workspace", w.name, "error", unfit)
			if !damaged {
				err = w.replaceCopy(ctx, h, t, local)
			}
			return t, local.explain(unfit, err)
		} else if unfit != nil {
			return nil, unfit
		}
	}
	switch {
	case damage != nil:
		w.s.log.Warn("this machine's copy will be sent whole", "workspace", w.name, "error", damage)
		t = newTable()
		w.resent.Store(damage)
		w.backlog.Wrote(nil)
	case local.clean:
		for _, page := range local.tag.Closed.Pages {
			w.backlog.dirty.add(page)
		}
	default:
		w.backlog.Wrote(nil)
	}
	return t, durable.SaveJSON(w.path+tagSuffix, w.tag)
}

// Restored says whether Open had to fetch the workspace from the bucket.
func (w *Workspace) Restored() bool { return w.restored }

func (w *Workspace) replaceCopy(ctx context.Context, h head, t *table, old localCopy) error {
	partial := w.path + partialSuffix
	defer os.Remove(partial)
	err := w.s.restore(ctx, w.name, h, t, w.path, partial)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w: it needs %d MiB", vfscore.ErrNoSpace, 1+offsetOf(t.count())>>20)
	}
	if err != nil {
		return fmt.Errorf("cannot restore workspace %s: %w", w.name, err)
	}
	if err := w.s.discard(w.name, old, h); err != nil {
		return err
	}
	// SQLite would replay it into the new file.
	if log, err := os.Stat(w.path + "-wal"); err == nil && log.Size() > 0 {
		return fmt.Errorf("%s-wal holds the last changes of a workspace that was here: move it beside that workspace's file, or remove it", w.path)
	}
	if err := durable.SaveJSON(w.path+tagSuffix, w.tag); err != nil {
		return err
	}
	w.restored = true
	w.s.log.Info("restored", "workspace", w.name, "from", w.s.String(), "bytes", offsetOf(t.count()+1))
	return durable.Rename(partial, w.path)
}
