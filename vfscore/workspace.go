package vfscore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Options say how to open a workspace.
type Options struct {
	// Create makes the workspace if the file is missing.
	Create bool
	// Logger gets the failures of background work. The default drops them.
	Logger *slog.Logger
	// Memory is a budget to share with other workspaces. The default is one of its own.
	Memory *Memory
	// Follower, if set, is told of each transaction, and can refuse changes.
	Follower Follower
	// Notify, if set, is told of each tree that a commit has changed, made or deleted, in their order. It is
	// called with locks held: it must be quick, and must not use the workspace.
	Notify func(Notice)
	// KeepFormat leaves a file of format 1 as it is, so that an older durafs can still open it.
	KeepFormat bool
	// KeepUnnamed has Open leave the files that were open without a name when the last owner stopped.
	// Ending them is a change, so only with this is the [Edition] that of the file as it was found.
	KeepUnnamed bool
	// Upgrading, if set, is called by Open while it rewrites a file in the newest format,
	// with how many of its bytes are done. The first call has 0.
	Upgrading func(done, total int64)
	// ReadObject fills p with the bytes from off on of an [Attachment]'s object, whose Name is its whole address.
	// It must fail if the object no longer has that ETag, and must not wait for ever. No lock is held meanwhile.
	// Without it, reading an attached file fails.
	ReadObject func(o Object, p []byte, off int64) error

	// Tests set these.
	fault  func(step string) error
	limits limits
}

// limits bound a workspace's memory and pace its background work.
type limits struct {
	dirtyBytes  int64
	cachedRows  int
	foldRows    int64
	tombstones  int64 // of each tree
	commitAfter time.Duration
	tidyAfter   time.Duration
	step        time.Duration // of a draft; below zero, every change is one
	tight       bool          // every commit is written as on a full disk
	noRecords   bool          // every Sync commits
	ahead       *atomic.Int64 // of the real time, for what expires
}

func (l limits) now() time.Time {
	if l.ahead == nil {
		return time.Now()
	}
	return time.Now().Add(time.Duration(l.ahead.Load()))
}

func defaultLimits() limits {
	return limits{
		dirtyBytes: 48 << 20, cachedRows: 100_000, foldRows: 1024, tombstones: 100_000,
		commitAfter: 500 * time.Millisecond, tidyAfter: 3 * time.Second, step: 15 * time.Millisecond,
	}
}

// Workspace is an open workspace file, which this process owns until Close.
type Workspace struct {
	store  *store.Store
	log    *slog.Logger
	limits limits
	id     []byte // what names are hashed with
	main   *Tree

	identity   []byte
	annotation atomic.Pointer[[]byte] // only the writer changes it

	follower   Follower
	notify     func(Notice)
	readObject func(Object, []byte, int64) error
	quota      atomic.Int64 // only the writer changes it

	pins   pins
	memory *Memory

	// writing has room for one token. Its holder may use the store's writer.
	// Take it before mu.
	writing chan struct{}
	queued  atomic.Int32  // how many wait for it
	wake    chan struct{} // tells the committer to look for work
	stop    chan struct{} // closed when the workspace is
	working sync.WaitGroup
	// unmeasured, which the writer guards, counts the commits and their pages of
	// data since space was measured.
	unmeasured int64
	pageCache  share  // the writer guards it too
	planning   bool   // and this, which says that planFolds is running
	draft      *draft // and the one under way
	smallPast  int64  // and the revision at which giveWay last found too little to free
	rested     bool   // and that nothing has been written since Rest

	// drafting is held for the whole of a draft. Take it before the writer.
	drafting sync.Mutex

	// mu guards the fields below, every tree's memory and the store's Reader.
	mu        sync.Mutex
	closed    bool
	trees     map[Ref]*Tree  // those that are open
	tracking  tracking       // only the writer changes it
	foldDue   bool           // a layer may have lost its last name
	newPoints int            // checkpoints since the last look for those that have expired
	rev       int64          // of the last change
	nextIno   int64          // the next number to hand out
	committed store.Counters // as the tables have them
	progress  chan struct{}  // closed and replaced after each transaction
	announced int64          // the durable revision, as of the last of them
	failure   error          // of the last commit
	space     store.Space
	dirty     dirtiness
	cache     cacheSize
	journal   journal
}

// Open opens the workspace in the file at path. It fails with
// [fs.ErrNotExist], [ErrLocked], [ErrForeign], [ErrNewerFormat], [ErrDamaged]
// or [ErrNoSpace], and then has changed no workspace. One that is cut short, or
// too damaged to take changes, opens for reading: changes fail with ErrDamaged.
//
// It upgrades a file of an older format first. If it cannot, the workspace
// opens in that format, and [Workspace.Outdated] says why.
func Open(path string, opts Options) (*Workspace, error) {
	storeOpts := store.Options{Fault: opts.fault, KeepFormat: opts.KeepFormat, Upgrading: opts.Upgrading}
	if opts.Create {
		storeOpts.Seed = seed
	}
	if opts.Follower != nil {
		storeOpts.Wrote = opts.Follower.Wrote
	}
	s, err := store.Open(path, storeOpts)
	if err != nil {
		return nil, openError(path, err)
	}
	w := newWorkspace(s, opts)
	if err = w.load(); s.CondemnPage(err) {
		err = w.load()
	}
	if err != nil {
		w.leaveMemory()
		return nil, openError(path, errors.Join(err, s.Close()))
	}
	w.announced = w.durable()
	if !opts.KeepUnnamed {
		for _, t := range w.trees {
			t.dropOrphans() // only now: a record may have given one a name
		}
	}
	if s.Damage() == nil {
		w.working.Go(w.runCommitter)
	}
	return w, nil
}

func newWorkspace(s *store.Store, opts Options) *Workspace {
	w := &Workspace{
		store: s, log: opts.Logger, limits: opts.limits, memory: cmp.Or(opts.Memory, new(Memory)), follower: opts.Follower,
		writing: make(chan struct{}, 1), wake: make(chan struct{}, 1),
		stop: make(chan struct{}), progress: make(chan struct{}),
		trees: map[Ref]*Tree{}, foldDue: true, notify: opts.Notify, readObject: opts.ReadObject,
	}
	if w.log == nil {
		w.log = slog.New(slog.DiscardHandler)
	}
	if w.limits == (limits{}) {
		w.limits = defaultLimits()
	}
	w.joinMemory()
	return w
}

func openError(path string, err error) error {
	switch {
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("open %s: %w: move the file aside with its -wal and -shm, and put a backup in its place", path, err)
	case errors.Is(err, ErrNoSpace):
		return fmt.Errorf("open %s: %w: free a few MiB there, and try again", path, err)
	}
	return fmt.Errorf("open %s: %w", path, err)
}

// seed gives a new workspace its main branch, with an empty root.
func seed(tx *store.Tx) error {
	now := time.Now().UnixNano()
	root := store.Node{
		Ino: int64(RootIno), Rev: 1, Kind: int64(KindDir), Perm: 0o755, Nlink: 2, Parent: int64(RootIno),
		UID: int64(os.Geteuid()), GID: int64(os.Getegid()), Atime: now, Mtime: now, Ctime: now, Btime: now,
	}
	return errors.Join(
		tx.PutLayer(store.Layer{ID: store.FirstLayer, Line: 1, Totals: store.Totals{Nodes: 1}}),
		tx.PutRef(store.Ref{Kind: store.KindBranch, Name: MainBranch, Layer: store.FirstLayer, Created: now, Born: 1, Horizon: 1}),
		tx.PutNode(store.View{store.FirstLayer}, &root, store.NoCut),
		tx.SetCounters(store.Counters{Rev: 1, NextRev: 2, NextIno: 2}),
	)
}

func (w *Workspace) load() (err error) {
	if w.identity, err = w.store.ID(); err != nil {
		return err
	}
	if w.id, err = w.store.CookieKey(); err != nil {
		return err
	}
	annotation, err := w.store.Annotation()
	if w.store.Condemn(err) != nil {
		return err
	}
	w.annotation.Store(&annotation)
	if w.committed, err = w.store.Counters(); w.store.Condemn(err) != nil {
		return err
	}
	w.rev, w.nextIno = w.committed.NextRev-1, w.committed.NextIno
	if w.tracking.on, err = w.store.Tracked(); w.store.Condemn(err) != nil {
		return err
	}
	if w.space, err = w.store.Space(); err != nil {
		return err
	}
	quota, err := w.store.Quota()
	if err != nil {
		return err
	}
	w.quota.Store(quota)
	ref, found, err := w.store.Ref(store.KindBranch, MainBranch)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%w: it has no main branch", ErrDamaged)
	}
	if w.main, err = w.loadTree(ref); err != nil {
		return err
	}
	if w.journal.usable, err = w.store.HasJournal(); w.store.Condemn(err) != nil {
		return err
	}
	return w.replay()
}

// Remove deletes the files of a workspace that is not open. It refuses a file
// that is not a workspace.
func Remove(path string) error {
	if err := store.Remove(path); err != nil {
		return fmt.Errorf("delete %s: %w", path, err)
	}
	return nil
}

// Main returns the workspace's main tree.
func (w *Workspace) Main() *Tree { return w.main }

// Path returns the real path of the workspace's file.
func (w *Workspace) Path() string { return w.store.Path() }

// Outdated is nil if the workspace's file has the newest format. Otherwise it says why
// Open did not upgrade it, and what would help. The next Open tries again.
func (w *Workspace) Outdated() error { return w.store.Outdated() }

// Close commits and closes the workspace. If a change cannot be put on disk, it
// returns the error and the workspace stays open with its data, for another try.
func (w *Workspace) Close() error {
	if err := w.lockWriterBeside(func(*draft) bool { return true }); err != nil {
		return nil //nolint:nilerr // it is closed already
	}
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	err := w.commitChanges()
	w.mu.Lock()
	safe := w.durable() >= w.dirty.rev // what the journal has can wait for the next Open
	w.closed = safe
	w.mu.Unlock()
	if !safe {
		w.unlockWriter()
		return err
	}
	if !w.rested {
		w.settle()
	}
	w.shut()
	return nil
}

// Abandon closes the workspace as a crash would, without the changes that are not on disk yet.
// It is for one that is to be deleted, and that Close has failed on.
func (w *Workspace) Abandon() {
	if w.lockWriterBeside(func(*draft) bool { return true }) != nil {
		return
	}
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.shut()
}

// shut is for the writer of a workspace that is marked as closed.
func (w *Workspace) shut() {
	close(w.stop)
	w.working.Wait()
	w.leaveMemory()
	if err := w.store.Close(); err != nil {
		w.log.Warn("the workspace is closed and committed, but left files behind", "path", w.Path(), "error", err)
	}
}

// inspectStore runs read on the committed state of one instant.
func (w *Workspace) inspectStore(read func(store.Reader) error) error {
	return w.readLong(func() error { return w.store.Inspect(read) })
}

// readStore is inspectStore for reads that come often.
func (w *Workspace) readStore(read func(store.Reader) error) error {
	return w.readLong(func() error {
		r, end, err := w.store.BeginRead()
		if err != nil {
			return err
		}
		defer end()
		return read(r)
	})
}

// readLong runs a read on a connection of its own. Close waits for it.
func (w *Workspace) readLong(read func() error) error {
	if err := w.beginWork(); err != nil {
		return err
	}
	defer w.working.Done()
	return read()
}

// beginWork makes Close wait for a matching working.Done.
func (w *Workspace) beginWork() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return fs.ErrClosed
	}
	w.working.Add(1)
	return nil
}
