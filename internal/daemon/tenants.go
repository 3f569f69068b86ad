package daemon

import (
	"path/filepath"

	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/tokens"
)

// tenants implements server.Tenants.
type tenants struct {
	tokens *tokens.Keeper
	keys   *idempotency.Store
}

func (t tenants) Tokens() *tokens.Keeper   { return t.tokens }
func (t tenants) Keys() *idempotency.Store { return t.keys }

// keepTenants shares tokens only in a fleet, so that a daemon on its own admits its clients while the bucket is down.
func (d *daemon) keepTenants(bucket *workspaces.Bucket) {
	var shared tokens.Bucket
	if bucket != nil && d.opts.Replica.Advertise != "" {
		shared = bucket.Tokens()
	}
	d.tenants = tenants{tokens.NewKeeper(d.home.Tokens(), shared), idempotency.New(filepath.Join(d.home.State(), "keys"))}
	go d.tokens.Tend(d.stopped, func(err error) { d.log.Warn("cannot clear expired tokens away", "error", err) })
	go d.keys.Tend(d.stopped, func(err error) { d.log.Warn("cannot clear old idempotency keys away", "error", err) })
}
