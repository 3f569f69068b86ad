package sync

import (
	"context"
	"errors"
	"time"

	"github.com/durafs/durafs/internal/codec"
	"github.com/durafs/durafs/vfscore"
)

// maxWait is shorter than the time after which proxies drop a silent connection.
const maxWait = 25 * time.Second

var errClosed = errors.New("the authority is closing")

// Authority serves one tree to any number of mirrors. It is a [Transport] itself.
type Authority struct {
	tree     *vfscore.Tree
	batch    int // records
	sessions *sessions
	shown    shownChunks
	open     context.Context //nolint:containedctx // the Authority's lifetime
	close    context.CancelFunc
}

// NewAuthority serves a tree. Mirrors of a snapshot can only pull.
func NewAuthority(tree *vfscore.Tree) *Authority {
	open, cancel := context.WithCancel(context.Background())
	return &Authority{tree: tree, batch: maxBatch, sessions: newSessions(), open: open, close: cancel}
}

// Call answers one request of a mirror.
func (a *Authority) Call(ctx context.Context, op Op, request []byte) ([]byte, error) {
	return a.call(ctx, op, request, a)
}

// answerer has the requests that deal in chunks.
type answerer interface {
	pull(context.Context, *pullRequest) (*pullReply, error)
	fetch(context.Context, *fetchRequest) (*fetchReply, error)
	push(context.Context, *pushRequest) (*pushReply, error)
}

func (a *Authority) call(ctx context.Context, op Op, request []byte, by answerer) ([]byte, error) {
	if a.open.Err() != nil {
		return nil, errClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(a.open, func() { cancel(errClosed) })()
	switch op {
	case OpPull:
		return answer(ctx, request, by.pull)
	case OpFetch:
		return answer(ctx, request, by.fetch)
	case OpWait:
		return answer(ctx, request, a.wait)
	case OpPush:
		return answer(ctx, request, by.push)
	}
	return nil, refuse("there is no request %.20q", op)
}

func answer[T any, P codec.Layout[T], R message](ctx context.Context, packed []byte, handle func(context.Context, P) (R, error)) ([]byte, error) {
	request := P(new(T))
	if err := unpack(packed, request); err != nil {
		return nil, err
	}
	reply, err := handle(ctx, request)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	return pack(reply), nil
}

// Idle says that no pull is between two requests. One that is ends by itself within 20 s.
func (a *Authority) Idle() bool { return a.sessions.idle() }

// Close ends waits and pulls, which resume later. The workspace cannot close before that.
func (a *Authority) Close() {
	a.close()
	a.sessions.closeAll()
}

// timeline is an Instant or an Edit.
type timeline interface {
	Identity() uint64
	Mark() vfscore.Mark
	Shared(vfscore.Mark) (uint64, error)
}

// standingOf tells whether all that a mirror has seen is in the tree's past.
func standingOf(tree timeline, seen past) (standing, error) {
	s := standing{mark: tree.Mark()}
	if origin := seen.origin(); origin != 0 && origin != tree.Identity() {
		s.diverged = true
		return s, nil
	}
	seen = seen.marks()
	for i := len(seen) - 1; i >= 0 && s.shared == 0; i-- {
		var err error
		if s.shared, err = tree.Shared(seen[i]); err != nil {
			return s, err
		}
		s.diverged = s.shared < seen[len(seen)-1].Rev
	}
	return s, nil
}

func (a *Authority) wait(ctx context.Context, req *waitRequest) (*waitReply, error) {
	var s standing
	err := read(a.tree, func(in *vfscore.Instant) (err error) {
		s, err = standingOf(in, req.past)
		return err
	})
	if err != nil || s.diverged {
		return &waitReply{changed: true}, err
	}
	bounded, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	err = a.tree.Await(bounded, req.since)
	if bounded.Err() != nil && ctx.Err() == nil {
		return &waitReply{}, nil
	}
	return &waitReply{changed: true}, err
}
