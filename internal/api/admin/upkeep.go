package admin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// Locate says where the workspace is, or would be, and where it is mounted.
func (w Workspace) Locate(ctx context.Context) (api.Summary, error) {
	return transport.Fetch[api.Summary](ctx, w.tree().Request(http.MethodGet, "/locate", nil))
}

// Check verifies the workspace.
func (w Workspace) Check(ctx context.Context) (api.CheckReport, error) {
	return transport.Fetch[api.CheckReport](ctx, w.tree().Request(http.MethodPost, "/check", nil))
}

// GC frees unused content and shrinks the file. It can delete all checkpoints first.
func (w Workspace) GC(ctx context.Context, checkpoints bool) (api.Collected, error) {
	return transport.Fetch[api.Collected](ctx, w.tree().Request(http.MethodPost, "/gc", url.Values{"checkpoints": transport.Bool(checkpoints)}))
}

// Backup copies the workspace to a new file on the daemon's host.
func (w Workspace) Backup(ctx context.Context, path string) (api.Backup, error) {
	return transport.Fetch[api.Backup](ctx, w.tree().Request(http.MethodPost, "/backup", url.Values{"to": {path}}))
}
