package client

import (
	"context"
	"net/http"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Workspace is one tree of a workspace: a branch or a snapshot. It is a small value that holds nothing open.
//
// Its methods take paths from the tree's root, with or without a first slash. A change is on disk when its method returns.
type Workspace transport.Tree

// Workspace selects a tree as NAME, NAME:BRANCH or NAME@SNAPSHOT, without asking the daemon anything.
// A workspace that does not exist is made by the first change of its files.
func (c *Client) Workspace(ws string) Workspace { return Workspace(c.conn().Tree(ws)) }

func (w Workspace) tree() transport.Tree { return transport.Tree(w) }

// String returns what selects the tree.
func (w Workspace) String() string { return w.Ref().String() }

// Ref returns the parts of what selects the tree.
func (w Workspace) Ref() Ref { return w.tree().Ref() }

// Branch selects a branch of the same workspace. If the name is empty or cannot be one, each call fails with fs.ErrInvalid.
func (w Workspace) Branch(name string) Workspace {
	return Workspace(w.tree().Named(name, Tree{Branch: name}))
}

// At selects a snapshot or a checkpoint of the tree's branch, and takes a name as Branch does.
func (w Workspace) At(snapshot string) Workspace {
	return Workspace(w.tree().Named(snapshot, Tree{Branch: w.Ref().Tree.Branch, Snapshot: snapshot}))
}

// WithUmask returns the same tree, which takes other bits than 022 from the modes of new files and folders.
func (w Workspace) WithUmask(umask uint32) Workspace { return Workspace(w.tree().WithUmask(umask)) }

// AtCheckpoint returns the same tree, whose changes of files each start with a checkpoint that has a cause.
// So each is one step for Undo.
func (w Workspace) AtCheckpoint(cause string) Workspace { return Workspace(w.tree().WithCause(cause)) }

// Status describes the workspace.
func (w Workspace) Status(ctx context.Context) (WorkspaceStatus, error) {
	return transport.Fetch[WorkspaceStatus](ctx, w.tree().Request(http.MethodGet, "", nil))
}

// Delete removes the workspace or its tree. A workspace that has a name goes to the trash.
func (w Workspace) Delete(ctx context.Context) error {
	return transport.Send(ctx, w.tree().Request(http.MethodDelete, "", nil), nil)
}

// Flush returns when the bucket has every change that the workspace's owner has.
func (w Workspace) Flush(ctx context.Context) (Replication, error) {
	return transport.Fetch[Replication](ctx, w.tree().Request(http.MethodPost, "/flush", nil))
}

// If returns the workspace whose calls are for some versions of a file only. It makes sure that the daemon
// knows conditions, since an older one would ignore them, and make the change.
func (w Workspace) If(ctx context.Context, k Conditions) (Workspace, error) {
	if k == (Conditions{}) {
		return w, nil
	}
	root, err := w.Stat(ctx, "/", false)
	switch {
	case api.CodeOf(err) == api.CodeNoWorkspace:
	case err != nil:
		return w, err
	case root.ETag == "":
		return w, errOlder("conditions")
	}
	header := http.Header{}
	if k.IfMatch != "" {
		header.Set("If-Match", k.IfMatch)
	}
	if k.IfNoneMatch != "" {
		header.Set("If-None-Match", k.IfNoneMatch)
	}
	if !k.IfUnmodifiedSince.IsZero() {
		header.Set("If-Unmodified-Since", k.IfUnmodifiedSince.UTC().Format(http.TimeFormat))
	}
	return Workspace(w.tree().WithConditions(header)), nil
}

func errOlder(lacks string) error {
	return api.Errorf(api.CodeInvalid, "the daemon is of an older release, which has no %s: restart it with this one", lacks)
}
