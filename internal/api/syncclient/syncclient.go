// Package syncclient lets a mirror reach its authority through a client. It stands apart from
// package client because package sync brings the whole core with it.
package syncclient

import (
	"context"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// Transport returns the way to the authority that ws selects.
func Transport(ws client.Workspace) sync.Transport { return transport{ws} }

type transport struct{ ws client.Workspace }

// Call gives the errors on which a mirror acts their identity back, after they have crossed the wire.
func (t transport) Call(ctx context.Context, op sync.Op, message []byte) ([]byte, error) {
	reply, err := admin.In(t.ws).SyncMessage(ctx, string(op), message)
	switch api.CodeOf(err) {
	case api.CodeRefused:
		err = identified{err, sync.ErrRefused}
	case api.CodeNoSpace:
		err = identified{err, vfscore.ErrNoSpace}
	}
	return reply, err
}

// identified has the text of an error, and matches a second one too.
type identified struct {
	error
	also error
}

func (e identified) Unwrap() []error { return []error{e.error, e.also} }
