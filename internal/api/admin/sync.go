package admin

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// OpenForSync says what a mirror may do with the tree. With create, it makes a
// missing workspace if the token may write.
func (w Workspace) OpenForSync(ctx context.Context, create bool) (api.Grant, error) {
	ctx, _, done := w.conn().Watch(ctx, true)
	defer done()
	return transport.Fetch[api.Grant](ctx, w.tree().Request(http.MethodPost, "/sync/open", url.Values{"create": transport.Bool(create)}))
}

// SyncMessage sends one message of a mirror to its authority, and returns the reply. op is pull, fetch,
// wait or push. It fails with ErrUnreachable if the server stalls.
func (w Workspace) SyncMessage(ctx context.Context, op string, message []byte) ([]byte, error) {
	ctx, moved, done := w.conn().Watch(ctx, op != "wait")
	defer done()
	r := w.tree().Request(http.MethodPost, "/sync/"+op, nil)
	r.MediaType, r.Body, r.Length = api.MediaBytes, transport.Watched{Reader: bytes.NewReader(message), Moved: moved}, int64(len(message))
	var reply bytes.Buffer
	err := transport.Exchange(ctx, r, func(answer *transport.Answer) error {
		reply.Grow(int(min(max(answer.ContentLength, 0), api.MaxSyncMessage)) + bytes.MinRead)
		_, err := reply.ReadFrom(io.LimitReader(transport.Watched{Reader: answer, Moved: moved}, api.MaxSyncMessage+1))
		if reply.Len() > api.MaxSyncMessage {
			return api.MessageTooLarge()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return reply.Bytes(), nil
}
