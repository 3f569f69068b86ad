package daemon

import (
	"context"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/internal/attach"
	"github.com/durafs/durafs/internal/daemon/home"
)

func newBuckets(h home.Dir, opts Options) *attach.Buckets {
	return attach.New(attach.Options{
		Policy: opts.Attach, Replica: opts.Replica.Location, Folder: filepath.Join(h.State(), "attached"), Getenv: os.Getenv, Logger: opts.Logger,
	})
}

func (d *daemon) ListBucket(ctx context.Context, source string) (*attach.Listing, error) {
	return d.buckets.List(ctx, source)
}

func (d *daemon) MayOffer(source string) error { return d.buckets.MayOffer(source) }
