package sync

import (
	"context"
	"sync"

	"github.com/durafs/durafs/vfscore"
)

// Confined returns a Transport for mirrors that may see this tree and no other. A workspace stores each chunk once
// for all of its trees, so a plain Authority gives any of them to whoever has its hash, and confirms a guess at one.
// This one deals only in the chunks that it has listed in a pull or taken in a push. A mirror may therefore send it
// a chunk that the workspace has.
func (a *Authority) Confined() Transport { return confined{a} }

type confined struct{ *Authority }

func (c confined) Call(ctx context.Context, op Op, request []byte) ([]byte, error) {
	return c.call(ctx, op, request, c)
}

func (c confined) pull(ctx context.Context, req *pullRequest) (*pullReply, error) {
	reply, err := c.Authority.pull(ctx, req)
	if err == nil {
		c.shown.add(hashesOf(reply.records))
	}
	return reply, err
}

func (c confined) fetch(ctx context.Context, req *fetchRequest) (*fetchReply, error) {
	shown, unshown := c.shown.split(req.hashes)
	switch {
	case len(unshown) == 0:
		return c.Authority.fetch(ctx, req)
	case req.what != fetchMissing:
		return nil, refuse("it asks for a chunk that no pull has listed")
	}
	req.hashes = shown
	reply, err := c.Authority.fetch(ctx, req)
	if err == nil {
		reply.missing = append(reply.missing, unshown...)
	}
	return reply, err
}

func (c confined) push(_ context.Context, req *pushRequest) (*pushReply, error) {
	blobs, ignore, err := req.verify()
	if err != nil {
		return nil, err
	}
	sent := make([]vfscore.Hash, len(blobs))
	for i, blob := range blobs {
		sent[i] = blob.Hash()
	}
	c.shown.add(sent)
	if _, unshown := c.shown.split(hashesOf(req.records)); len(unshown) > 0 {
		return nil, refuse("it names a chunk that has not arrived")
	}
	return c.pushVerified(req, blobs, ignore)
}

// maxShown bounds each half of a shownChunks to a few megabytes.
const maxShown = 1 << 17

// shownChunks has the chunks that confined mirrors are known to have seen. It forgets those that were used longest ago,
// which must then be listed or sent again.
type shownChunks struct {
	mu           sync.Mutex // guards the rest
	newer, older map[vfscore.Hash]struct{}
}

func (s *shownChunks) add(hashes []vfscore.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || len(s.newer) >= maxShown {
		s.newer, s.older = map[vfscore.Hash]struct{}{}, s.newer
	}
	for _, h := range hashes {
		s.newer[h] = struct{}{}
	}
}

// split counts as a use of those that were shown.
func (s *shownChunks) split(hashes []vfscore.Hash) (shown, unshown []vfscore.Hash) {
	s.mu.Lock()
	for _, h := range hashes {
		_, isNewer := s.newer[h]
		if _, isOlder := s.older[h]; isNewer || isOlder {
			shown = append(shown, h)
		} else {
			unshown = append(unshown, h)
		}
	}
	s.mu.Unlock()
	s.add(shown)
	return shown, unshown
}
