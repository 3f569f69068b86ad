package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
)

const (
	// messageBudget is the memory for the messages of all mirrors together.
	messageBudget = 4 * sync.MaxMessage
	// A client that takes longer than pieceWait over one piece of a message is
	// cut off, since others may be waiting for its share of the budget.
	piece     = 64 << 10
	pieceWait = 20 * time.Second
)

// budgets bound what the calls to one handler hold at once. Calls past them wait.
type budgets struct {
	messages *semaphore.Weighted // in bytes
	listings *semaphore.Weighted // of changes
	peers    *http.Transport     // to other daemons
	tenants  *tokens.Meter       // which refuses calls, and makes none wait
	reviews  *review.Cache       // which forgets, and makes none wait
}

func newBudgets() budgets {
	return budgets{semaphore.NewWeighted(messageBudget), semaphore.NewWeighted(maxListings), newPeerTransport(), new(tokens.Meter), review.NewCache()}
}

// openForSync makes sure that a tree is there to be mirrored.
func openForSync(ctx context.Context, workspaces Opener, ref api.Ref, create bool) (api.Grant, error) {
	hold, err := workspaces.Open(ctx, ref, create)
	if err != nil {
		return api.Grant{}, err
	}
	defer hold.Release()
	return api.Grant{ReadOnly: hold.View.Inodes().ReadOnly()}, nil
}

func serveSyncOpen(c *call) error {
	create := c.flag("create")
	ref, err := c.ref()
	if err != nil {
		return err
	}
	grant, err := openForSync(c.r.Context(), c.workspaces, ref, create && !c.readOnly)
	grant.ReadOnly = grant.ReadOnly || c.readOnly
	if t := c.token; t != nil {
		grant.NoHistory = len(t.Scopes) > 0 && t.May(tokens.History) != nil
		grant.OneBranch, grant.OneFolder = t.Branch != "", t.Folder != ""
	}
	return c.answer(grant, err)
}

func (c *call) visit(use func(context.Context, Visit) error) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	return c.workspaces.Visit(c.r.Context(), ref, use)
}

func serveSync(op sync.Op) func(*call) error {
	return func(c *call) error {
		return c.visit(func(ctx context.Context, v Visit) error { return c.relay(ctx, v.Authority, op) })
	}
}

// relay reserves for the request and the reply in one step, so that no call
// waits for memory while it holds some. It first reads one piece, which is all
// of most requests, and says how large the rest unpacks.
func (c *call) relay(ctx context.Context, authority sync.Transport, op sync.Op) error {
	size, replyRoom := c.r.ContentLength, int64(0)
	if size > sync.MaxMessage {
		return api.MessageTooLarge()
	} else if size < 0 {
		size = sync.MaxMessage + 1 // the last byte shows that there are too many
	}
	if guard, ok := c.w.(*stallGuard); ok {
		guard.off = true
	}
	request, err := c.readMessage(nil, min(size, piece))
	if err != nil {
		return err
	}
	unpacked := int64(sync.UnpackedSize(request))
	if op == sync.OpPull || op == sync.OpFetch {
		replyRoom = sync.MaxMessage
	}
	held := size + unpacked + replyRoom
	if err := c.budgets.messages.Acquire(ctx, held); err != nil {
		return err
	}
	keep := func(bytes int64) {
		spare := max(held-bytes, 0)
		c.budgets.messages.Release(spare)
		held -= spare
	}
	defer keep(0)

	if request, err = c.readMessage(request, size); err != nil {
		return err
	}
	c.received = len(request)
	keep(int64(len(request)) + unpacked + replyRoom)
	reply, err := authority.Call(ctx, op, request)
	if err != nil {
		return err
	}
	c.sent = len(reply)
	keep(int64(len(reply)))
	c.w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	return c.writeMessage(reply)
}

// readMessage reads on, until the message has size bytes or the body ends.
func (c *call) readMessage(message []byte, size int64) ([]byte, error) {
	control := http.NewResponseController(c.w)
	message = slices.Grow(message, max(int(min(size, c.r.ContentLength))-len(message), 0))
	for int64(len(message)) < size {
		have, want := len(message), int(min(piece, size-int64(len(message))))
		message = slices.Grow(message, want)
		_ = control.SetReadDeadline(time.Now().Add(pieceWait))
		n, err := fill(c.r.Body, message[have:have+want])
		if message = message[:have+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("the request was cut short: %w", err)
		}
	}
	if len(message) > sync.MaxMessage {
		return nil, api.MessageTooLarge()
	}
	_ = control.SetReadDeadline(time.Time{})
	return message, nil
}

// fill is io.ReadFull, but tells a reader's end from its failure.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

func (c *call) writeMessage(message []byte) error {
	control := http.NewResponseController(c.w)
	c.begun = true
	c.w.Header().Set("Content-Type", api.MediaBytes)
	for part := range slices.Chunk(message, piece) {
		_ = control.SetWriteDeadline(time.Now().Add(pieceWait))
		if _, err := c.w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
