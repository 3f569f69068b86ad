package transport

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/durafs/durafs/internal/api"
)

// usualUmask is what most users have.
const usualUmask = 0o022

// Tree makes the requests for one tree of a workspace.
type Tree struct {
	conn *Conn
	ref  api.Ref
	// err says why the tree's name cannot be one.
	err   error
	umask uint32
	// cause, if set, is for a checkpoint before each change.
	cause      string
	conditions http.Header
}

// Tree selects a tree by its WS. If that is not one, each request says so.
func (c *Conn) Tree(ws string) Tree {
	ref, err := api.ParseRef(ws)
	if err != nil {
		ref.Name = ws
	}
	return Tree{conn: c, ref: ref, err: err, umask: usualUmask}
}

// Conn returns the connection to the tree's daemon.
func (t Tree) Conn() *Conn { return t.conn }

// Ref returns what the tree was selected by.
func (t Tree) Ref() api.Ref { return t.ref }

// Sibling selects another tree of the same workspace.
func (t Tree) Sibling(tree api.Tree) Tree {
	ws := t.ref
	ws.Tree = tree
	other := t.conn.Tree(ws.String())
	if other.err == nil && other.ref != ws {
		other.err = api.Errorf(api.CodeInvalid, "%q does not select a branch or a snapshot: their names have no ':', '@' or '/'", api.Selector(tree))
	}
	other.umask = t.umask
	return other
}

// Named is Sibling for a name that a program gives. An empty one must not come to select the workspace or the branch.
func (t Tree) Named(name string, tree api.Tree) Tree {
	other := t.Sibling(tree)
	if name == "" {
		other.err = api.Errorf(api.CodeInvalid, "the name of a branch or a snapshot of %s is empty", t.ref)
	}
	other.err = cmp.Or(t.err, other.err)
	return other
}

// Umask returns what is taken from the modes of new files and folders.
func (t Tree) Umask() uint32 { return t.umask }

// WithUmask returns the tree with another Umask.
func (t Tree) WithUmask(umask uint32) Tree {
	t.umask = umask
	return t
}

// WithCause returns the tree in which each Change starts with a checkpoint.
func (t Tree) WithCause(cause string) Tree {
	t.cause = cause
	return t
}

// WithConditions returns the tree whose requests have some headers.
func (t Tree) WithConditions(conditions http.Header) Tree {
	t.conditions = conditions
	return t
}

// HasConditions says whether WithConditions has set any.
func (t Tree) HasConditions() bool { return len(t.conditions) > 0 }

// Request starts a request for a route under the tree's own.
func (t Tree) Request(method, route string, query url.Values) Request {
	r := t.conn.Request(method, "/workspaces/"+url.PathEscape(t.ref.String())+route, query)
	r.Header, r.err = t.conditions.Clone(), t.fault()
	return r
}

// Change is Request for a change of files, which starts with a checkpoint if the tree has a cause.
func (t Tree) Change(method, route string, query url.Values) Request {
	if t.cause != "" {
		query.Set("checkpoint", t.cause)
	}
	return t.Request(method, route, query)
}

// WithTree returns the request with a second tree in a parameter.
func (r Request) WithTree(parameter string, other Tree) Request {
	query := url.Values{parameter: {other.ref.String()}}
	maps.Copy(query, r.Query)
	r.Query, r.err = query, cmp.Or(r.err, other.fault())
	return r
}

// fault is the error of each request that names the tree, if its name cannot be one.
func (t Tree) fault() error {
	if invalid, ok := errors.AsType[*api.Error](t.err); ok {
		return refusal{invalid}
	}
	return nil
}

// OnRun starts a request for a route under a run's own.
func (t Tree) OnRun(method string, id int64, route string, query url.Values) Request {
	return t.Request(method, "/runs/"+strconv.FormatInt(id, 10)+route, query)
}

// Creation starts the request that makes the workspace.
func (t Tree) Creation(ctx context.Context, spec api.Creation) Request {
	query := url.Values{"label": spec.Labels.Pairs(), "quota": Decimal(spec.QuotaBytes), "ttl": {spec.TTL.String()}}
	if spec.From != (api.Ref{}) {
		query.Set("from", spec.From.String())
	}
	return t.Request(http.MethodPost, "/create", query).Keyed(ctx, true)
}

// Make forks the tree or takes a snapshot of it, as kind says.
func (t Tree) Make(ctx context.Context, kind, name string) (api.Made, error) {
	return Fetch[api.Made](ctx, t.Request(http.MethodPost, "/"+kind, url.Values{"name": {name}}))
}
