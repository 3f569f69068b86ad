package server

import (
	"fmt"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/tokens"
)

func replicaRoutes() []route {
	return []route{
		{"POST /v1/workspaces/{ws}/flush", tokens.Write, serveFlush, "", lenient},
		{"POST /v1/workspaces/{ws}/replica/check", tokens.Read, serveReplicaCheck((*replica.Workspace).Verify), "", 0},
		{"POST /v1/workspaces/{ws}/replica/mend", tokens.Write, serveReplicaCheck((*replica.Workspace).Mend), "", 0},
	}
}

// ReplicationOf describes a workspace that is open.
func ReplicationOf(w *replica.Workspace) api.Replication {
	status := w.Status()
	r := api.Replication{State: status.State, Term: status.Term, LagMS: status.Lag.Milliseconds()}
	if status.Failure != nil {
		r.Failure = status.Failure.Error()
	}
	return r
}

func errNotReplicated(ref api.Ref) error {
	return api.Errorf(api.CodeInvalid, "%s is not replicated: that takes a workspace in the home of a daemon with --replica or DURAFS_REPLICA", ref)
}

func serveFlush(c *call) error {
	return c.read(func(h Hold) error {
		if h.Replica == nil {
			return errNotReplicated(h.Ref)
		}
		if err := h.Replica.Flush(c.r.Context()); err != nil {
			return err
		}
		return c.answer(ReplicationOf(h.Replica), nil)
	})
}

// useReplicated is use, with its answer held back until the bucket has what it did, if the caller asks for that.
func (c *call) useReplicated(h Hold, use func(Hold) error) error {
	switch wanted := c.flag("replicated"); {
	case c.badRequest != nil:
		return c.badRequest
	case !wanted:
		return use(h)
	case h.Replica == nil:
		return errNotReplicated(h.Ref)
	}
	c.unflushed = h.Replica
	defer func() { c.unflushed = nil }()
	if err := use(h); err != nil {
		return err
	}
	return c.flush()
}

func (c *call) flush() error {
	w := c.unflushed
	if c.unflushed = nil; w == nil {
		return nil
	}
	c.changed = true
	if err := w.Flush(c.r.Context()); err != nil {
		return fmt.Errorf("the change was made on this machine, but %w", err)
	}
	return nil
}
