package workspaces

import (
	"os"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/replica"
)

// lifecycle is what a Registry keeps for making workspaces, for their properties, and for their end.
type lifecycle struct {
	catalog  catalog
	images   images
	schedule schedule
	// turns lets one caller at a time post a card, read a closed file, or use a workspace in the trash.
	turns gates

	// Both are nil without a bucket.
	cards       *replica.Cards
	bucketTrash *replica.Trash
}

// newLifecycle is for the home's one daemon. A folder that it cannot make or clear fails whoever needs it.
func newLifecycle(h home.Dir, bucket *Bucket) *lifecycle {
	_ = os.RemoveAll(h.Staging())
	_ = os.MkdirAll(h.Trash(), 0o700) // now, since a full disk would refuse it when it is needed
	l := &lifecycle{catalog: catalog{dir: h.Catalog(), known: map[string]entry{}}, images: images{dir: h.Images()}}
	l.schedule.start()
	if bucket != nil {
		l.cards, l.bucketTrash = replica.NewCards(bucket.store, h.Cards()), replica.NewTrash(bucket.store)
	}
	return l
}
