package admin

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Import merges files into the folder dest. encode writes them in the format of api.MediaTree,
// as transfer.Encode does.
func (w Workspace) Import(ctx context.Context, dest string, umask uint32, prune bool, encode func(io.Writer) error) (api.Transferred, error) {
	r := w.tree().Request(http.MethodPost, "/import", url.Values{"path": {dest}, "umask": transport.Octal(umask)})
	if r.MediaType = api.MediaTree; prune {
		r.Query.Set("delete", "true")
		r.Query.Set("checkpoint", "import")
	}
	return transport.Upload[api.Transferred](ctx, r, encode)
}

// Export passes the files under folder to decode, in the format of api.MediaTree, once the
// daemon has accepted the request.
func (w Workspace) Export(ctx context.Context, folder string, decode func(io.Reader) error) error {
	return transport.Send(ctx, w.tree().Request(http.MethodGet, "/export", url.Values{"path": {folder}}), decode)
}

// CreateFromTree is Create with the files of the tree stream that write produces.
func (w Workspace) CreateFromTree(ctx context.Context, spec api.Creation, umask uint32, write func(io.Writer) error) (api.Summary, error) {
	r := w.tree().Creation(ctx, spec)
	r.MediaType, r.Query["umask"] = api.MediaTree, transport.Octal(umask)
	return transport.Upload[api.Summary](ctx, r, write)
}
