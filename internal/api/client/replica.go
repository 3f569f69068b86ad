package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Flush returns when the bucket has every change that the workspace's owner has.
func (w Workspace) Flush(ctx context.Context) (api.Replication, error) {
	return fetch[api.Replication](ctx, w.c, w.request(http.MethodPost, "/flush", nil))
}

// AwaitReplica makes each later change return only when it is in the bucket.
func (c *Client) AwaitReplica() { c.replicated = true }

// Points lists the moments to which the workspace can be recovered from the bucket, oldest first.
func (w Workspace) Points(ctx context.Context) ([]api.Point, error) {
	return fetch[[]api.Point](ctx, w.c, w.request(http.MethodGet, "/points", nil))
}

// Recover makes a new workspace of the last point that is no later than at. The zero time
// stands for the last of all, and for the zero Ref the daemon chooses a name.
func (w Workspace) Recover(ctx context.Context, at time.Time, as api.Ref) (api.Recovered, error) {
	query := url.Values{"as": {as.String()}}
	if !at.IsZero() {
		query.Set("at", at.UTC().Format(time.RFC3339Nano))
	}
	return fetch[api.Recovered](ctx, w.c, w.request(http.MethodPost, "/recover", query))
}

// BackupEncrypted is Backup, into an age file for some public keys.
func (w Workspace) BackupEncrypted(ctx context.Context, path string, recipients []string) (api.Backup, error) {
	return fetch[api.Backup](ctx, w.c, w.request(http.MethodPost, "/backup/encrypted", url.Values{"to": {path}, "recipient": recipients}))
}
