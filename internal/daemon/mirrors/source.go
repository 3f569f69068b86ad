package mirrors

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/api/syncclient"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/sync"
)

// source is a mirror's way to its authority.
type source interface {
	sync.Transport
	// grant says what the mirror may do. With create, it makes a missing workspace.
	grant(ctx context.Context, create bool) (api.Grant, error)
	close()
}

func (t *Table) sourceOf(spec api.MirrorSpec, access api.Access) (source, error) {
	ref, err := api.ParseRef(string(spec.Workspace))
	if err != nil {
		return nil, err
	}
	if spec.Server == "" {
		return localSource{t.workspaces, ref}, nil
	}
	client, err := admin.NewRemoteClient(spec.Server, access)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	return remoteSource{spec.Server, client, client.Workspace(ref.String())}, nil
}

type localSource struct {
	workspaces Workspaces
	ref        api.Ref
}

func (s localSource) grant(ctx context.Context, create bool) (api.Grant, error) {
	hold, err := s.workspaces.Open(ctx, s.ref, create)
	if err != nil {
		return api.Grant{}, err
	}
	defer hold.Release()
	return api.Grant{ReadOnly: hold.Tree.ReadOnly()}, nil
}

func (s localSource) Call(ctx context.Context, op sync.Op, request []byte) (reply []byte, err error) {
	err = s.workspaces.Visit(ctx, s.ref, func(ctx context.Context, v workspaces.Visit) (err error) {
		reply, err = v.Authority.Call(ctx, op, request)
		return err
	})
	return reply, err
}

func (localSource) close() {}

type remoteSource struct {
	server    string
	client    *client.Client
	workspace client.Workspace
}

func (s remoteSource) grant(ctx context.Context, create bool) (api.Grant, error) {
	grant, err := admin.In(s.workspace).OpenForSync(ctx, create)
	return grant, s.explain(err)
}

func (s remoteSource) Call(ctx context.Context, op sync.Op, request []byte) ([]byte, error) {
	reply, err := syncclient.Transport(s.workspace).Call(ctx, op, request)
	return reply, s.explain(err)
}

func (s remoteSource) close() { s.client.Close() }

// explain keeps the server's failure from passing for the local daemon's.
func (s remoteSource) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, client.ErrUnreachable):
		return fmt.Errorf("cannot reach %s: %s", s.server, strings.TrimPrefix(err.Error(), client.ErrUnreachable.Error()+": "))
	}
	return fmt.Errorf("%s: %w", s.server, err)
}

// sourceSwitch lets a running mirror take a new token.
type sourceSwitch struct {
	current atomic.Pointer[source]
	// deleted is set while the authority's last word is that it has no such workspace.
	deleted atomic.Bool
}

func (s *sourceSwitch) Call(ctx context.Context, op sync.Op, request []byte) ([]byte, error) {
	reply, err := (*s.current.Load()).Call(ctx, op, request)
	if missing := api.CodeOf(err) == api.CodeNoWorkspace; missing || err == nil {
		s.deleted.Store(missing)
	}
	return reply, err
}

func (s *sourceSwitch) use(next source) {
	s.close()
	s.current.Store(&next)
}

func (s *sourceSwitch) close() {
	if last := s.current.Load(); last != nil {
		(*last).close()
	}
}
