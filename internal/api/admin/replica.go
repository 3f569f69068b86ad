package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Points lists the moments to which the workspace can be recovered from the bucket, oldest first.
func (w Workspace) Points(ctx context.Context) ([]api.Point, error) {
	return transport.Fetch[[]api.Point](ctx, w.tree().Request(http.MethodGet, "/points", nil))
}

// Recover makes a new workspace of the last point that is no later than at. The zero time
// stands for the last of all, and for the zero Ref the daemon chooses a name.
func (w Workspace) Recover(ctx context.Context, at time.Time, as api.Ref) (api.Recovered, error) {
	query := url.Values{"as": {as.String()}}
	if !at.IsZero() {
		query.Set("at", at.UTC().Format(time.RFC3339Nano))
	}
	return transport.Fetch[api.Recovered](ctx, w.tree().Request(http.MethodPost, "/recover", query))
}

// BackupEncrypted is Backup, into an age file for some public keys.
func (w Workspace) BackupEncrypted(ctx context.Context, path string, recipients []string) (api.Backup, error) {
	return transport.Fetch[api.Backup](ctx, w.tree().Request(http.MethodPost, "/backup/encrypted", url.Values{"to": {path}, "recipient": recipients}))
}
