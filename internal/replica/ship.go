package replica

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/durafs/durafs/vfscore"
)

const (
	packSize = 4 << 20
	// maxInline is how much of a pack rides in the head, so that a small commit costs one PUT.
	maxInline = 256 << 10
	// maxResting is how much each renewal of a quiet workspace sends again.
	maxResting = 8 << 10
	maxUploads = 4
	// interval is the least time between rounds that nobody waits for.
	interval = time.Second
	// maxHold is how long a read of the file waits for the bucket. Its log grows meanwhile.
	maxHold = time.Second
	// minTake is how many pages a read gets through, however long the log is.
	minTake = 2048
)

// shipper sends a workspace's commits to the bucket. It is one goroutine's, but for its channels.
type shipper struct {
	s       *Store
	ws      *vfscore.Workspace
	lease   *lease
	backlog *backlog
	sweeper *sweeper
	hurry   chan struct{} // somebody is waiting

	table   *table
	edition vfscore.Edition // of the last take
	taken   time.Time       // likewise
	state   state           // of the last head
	claim   string
	next    objectID
	// moving has the pages of doomed packs that are yet to be sent again.
	moving pageSet
	// badIndex says that the index of the last head is damaged.
	badIndex bool

	slots   chan struct{} // of uploads
	uploads sync.WaitGroup
}

func (p *shipper) run(ctx context.Context) {
	defer p.uploads.Wait()
	var began time.Time
	for resting := len(p.state.body) <= maxResting; ; {
		var quiet <-chan time.Time
		if !resting {
			quiet = time.After(2 * p.s.opts.Lease)
		}
		select {
		case <-ctx.Done():
			return
		case <-quiet:
			resting = true
		case <-p.backlog.wake:
			resting = false
			select {
			case <-ctx.Done():
				return
			case <-p.hurry:
			case <-time.After(time.Until(began.Add(interval))):
			}
		}
		if began = time.Now(); p.round(ctx, resting) != nil {
			return
		}
	}
}

// insist tries until it succeeds, or there is nothing left to try for.
func (p *shipper) insist(ctx context.Context, try func() error) error {
	over := func(err error) bool { return ctx.Err() != nil || errors.Is(err, fs.ErrClosed) || p.lease.loss() != nil }
	return p.s.retry(ctx, try, func(err error) bool {
		if !over(err) && p.backlog.report(err) {
			p.s.log.Warn("cannot replicate, and will try again", "workspace", p.lease.name, "error", err)
		}
		return !over(err)
	})
}

// store is insist for a PUT, whose success ends a failure.
func (p *shipper) store(ctx context.Context, put func() error) error {
	err := p.insist(ctx, put)
	if err == nil && p.backlog.report(nil) {
		p.s.log.Info("replicating again", "workspace", p.lease.name)
	}
	return err
}

// round moves the head to a recent instant. It fails only when the lease or the workspace has ended.
func (p *shipper) round(ctx context.Context, resting bool) error {
	var commit uint64
	for whole := false; !whole; {
		err := p.insist(ctx, func() (err error) {
			commit, whole, err = p.take(ctx)
			return err
		})
		if err == nil && !whole {
			err = p.awaitUploads(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := p.publish(ctx, resting); err != nil {
		return err
	}
	p.backlog.report(nil)
	p.backlog.settle(commit)
	if moving := p.table.doom(); moving != nil {
		p.moving.join(moving)
		signal(p.backlog.wake)
	}
	return nil
}

// take brings the table up to one instant. If the bucket is slow it stops part of the way,
// so as not to hold that instant: what it has sent stays good unless it is written again.
func (p *shipper) take(ctx context.Context) (commit uint64, whole bool, err error) {
	var todo pageSet
	defer func() { p.backlog.include(todo) }()
	t, scratch := p.table, make([]byte, s2.MaxEncodedLen(vfscore.PageSize))
	err = p.ws.ReadPages(func(count uint32) { todo, commit = p.backlog.take(count) }, func(file *vfscore.Pages) error {
		if file.Count > maxPages {
			return errTooManyPages
		}
		if names := p.backlog.takeCondemned(); len(names) > 0 {
			todo.join(t.doomNamed(names))
			p.badIndex = p.badIndex || names[p.state.Index]
		}
		p.edition, p.taken = file.Edition, time.Now()
		t.resize(file.Count)
		for _, page := range file.Blank {
			p.moving.remove(page)
			if todo.remove(page); page >= 1 && page <= file.Count {
				t.set(page, place{})
			}
		}
		whole, err = p.read(ctx, file, todo, func(page uint32) error {
			return file.Read(page, func(data []byte) { t.put(page, data, scratch) })
		})
		if !whole {
			return err
		}
		whole, err = p.read(ctx, file, p.moving, func(page uint32) error { return p.move(file, page, scratch) })
		return err
	})
	return commit, whole, err
}

// move sends a page of a doomed pack again, unless the disk has damaged it.
func (p *shipper) move(file *vfscore.Pages, page uint32, scratch []byte) error {
	var sound bool
	err := file.Read(page, func(data []byte) { sound = p.table.move(page, data, scratch) })
	if errors.Is(err, vfscore.ErrDamaged) {
		sound, err = p.table.move(page, nil, scratch), nil
	}
	if err == nil && !sound {
		p.s.log.Warn("this machine's copy has a damaged page, so the bucket keeps its own: run 'durafs check'", "workspace", p.lease.name, "page", page)
	}
	return err
}

// read calls send for pages, and takes them out of the set. It says whether it got through all.
func (p *shipper) read(ctx context.Context, file *vfscore.Pages, pages pageSet, send func(page uint32) error) (whole bool, err error) {
	done := 0
	for page := range pages.all() {
		if done++; done%minTake == 0 && (file.Overdue() || ctx.Err() != nil) {
			return false, nil
		}
		if p.table.tailBytes >= packSize && !p.seal(ctx, time.After(maxHold)) {
			return false, nil
		}
		if page <= file.Count {
			if err := send(page); err != nil {
				return false, err
			}
		}
		pages.remove(page)
	}
	return true, nil
}

// seal starts to upload the tail, unless it must wait too long for its turn.
func (p *shipper) seal(ctx context.Context, tooLong <-chan time.Time) bool {
	select {
	case p.slots <- struct{}{}:
	case <-tooLong:
		return false
	}
	id := p.newID()
	pack := p.table.seal(id)
	p.uploads.Go(func() {
		defer func() { <-p.slots }()
		_ = p.upload(ctx, id.packName(), pack) // awaitUploads sees why it gave up
	})
	return true
}

func (p *shipper) newID() objectID {
	id := p.next
	p.next.number++
	return id
}

func (p *shipper) upload(ctx context.Context, name string, data []byte) error {
	p.sweeper.add(name)
	return p.store(ctx, func() error {
		_, err := p.s.bucket.put(ctx, p.sweeper.folder+name, data, always)
		return err
	})
}

func (p *shipper) awaitUploads(ctx context.Context) error {
	p.uploads.Wait()
	return errors.Join(ctx.Err(), p.lease.loss())
}

// publish writes the packs, then an index if one is due, and then the head.
func (p *shipper) publish(ctx context.Context, resting bool) error {
	t, next := p.table, p.state
	// An index costs 19 bytes for each page, and each head as much for each that has changed since.
	inlineLimit, changeLimit := maxInline, deltaLimit(t.count())
	if resting {
		inlineLimit, changeLimit = maxResting, changeLimit/8
	}
	reindex := p.badIndex || t.changed.size() > changeLimit
	if t.tailBytes > inlineLimit || reindex && t.tailBytes > 0 {
		p.seal(ctx, nil)
	}
	if err := p.awaitUploads(ctx); err != nil || !t.altered && !reindex {
		return err
	}
	if t.prune(); reindex {
		index := t.encode(t.places.used)
		next.Index, next.IndexSum, t.changed = p.newID().String()+".index", checksum(index), nil
		if err := p.upload(ctx, next.Index, index); err != nil {
			return err
		}
	}
	delta := t.encode(t.changed.all())
	next.Author, next.Term, next.Stamp = p.claim, p.next.term, token()
	next.Workspace, next.Rev = p.edition.ID, p.edition.Rev
	next.DeltaBytes, next.body = len(delta), slices.Concat(delta, t.packTail())
	last := p.lease.current()
	// Upkeep makes no new moment. And times only grow, so that each names one point.
	if next.TimeMS = last.State.TimeMS; next.Rev != last.State.Rev || next.Workspace != last.State.Workspace {
		next.TimeMS = max(p.taken.UnixMilli(), last.State.TimeMS+1)
	}
	if p.s.isPoint(last, next) {
		if err := p.store(ctx, func() error { return p.s.savePoint(ctx, p.lease.name, last) }); err != nil {
			return err
		}
		p.sweeper.addPoint(pointOf(last))
	}
	if err := p.store(ctx, func() error { return p.lease.put(ctx, func(h *head) { h.State = next }) }); err != nil {
		return err
	}
	p.state, p.badIndex, t.altered = next, false, false
	p.sweeper.stored(p.lease.current(), t, p.next)
	return nil
}
