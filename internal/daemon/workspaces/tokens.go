package workspaces

import "github.com/durafs/durafs/internal/replica"

// Tokens returns the place in which the daemons of the bucket share tokens.
func (b *Bucket) Tokens() replica.Tokens { return b.store.Tokens() }
