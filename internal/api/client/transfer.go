package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
)

// Import merges files into the folder dest. encode writes them in the format of api.MediaTree,
// as transfer.Encode does.
func (w Workspace) Import(ctx context.Context, dest string, umask uint32, prune bool, encode func(io.Writer) error) (api.Transferred, error) {
	r := w.request(http.MethodPost, "/import", url.Values{"path": {dest}, "umask": octal(umask)})
	if r.mediaType = api.MediaTree; prune {
		r.query.Set("delete", "true")
		r.query.Set("checkpoint", "import")
	}
	return upload[api.Transferred](ctx, w.c, r, encode)
}

// Export passes the files under folder to decode, in the format of api.MediaTree, once the
// daemon has accepted the request.
func (w Workspace) Export(ctx context.Context, folder string, decode func(io.Reader) error) error {
	return w.c.send(ctx, w.request(http.MethodGet, "/export", url.Values{"path": {folder}}), decode)
}
