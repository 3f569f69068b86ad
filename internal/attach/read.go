package attach

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/vfscore"
)

const (
	// pieceSize is the unit in which objects are fetched and cached.
	pieceSize = 1 << 20
	// readAhead is how many more pieces are fetched for a reader who has gone from one to the next.
	readAhead = 4
	// maxFetches and recentPieces bound the memory of all reads together.
	maxFetches   = 16
	recentPieces = 16
	fetchTimeout = 30 * time.Second
)

// piece is a part of one version of an object.
type piece struct {
	vfscore.Object
	index int64
}

type pieceID [sha256.Size]byte

func (p piece) id() pieceID {
	return sha256.Sum256(fmt.Appendf(nil, "%d %d %q %s", p.index, p.Size, p.ETag, p.Name))
}

// size is not positive past the object's end.
func (p piece) size() int64 { return min(pieceSize, p.Size-p.index*pieceSize) }

// Read is [vfscore.Options.ReadObject].
func (b *Buckets) Read(o vfscore.Object, p []byte, off int64) error {
	// The workspace may have been attached elsewhere, or before this daemon had its replica.
	if err := b.refuseReplica(o.Name); err != nil {
		return err
	}
	for len(p) > 0 {
		at := piece{o, off / pieceSize}
		if off%pieceSize == 0 && b.recent.Contains(piece{o, at.index - 1}.id()) {
			b.fetchAfter(at)
		}
		data, err := b.load(at)
		if err != nil {
			return err
		}
		n := copy(p, data[off%pieceSize:])
		p, off = p[n:], off+int64(n)
	}
	return nil
}

// load returns a piece, which the caller must not change. Those who want the same one share a request.
func (b *Buckets) load(p piece) ([]byte, error) {
	id := p.id()
	if data, ok := b.recent.Get(id); ok {
		return data, nil
	}
	// A cached piece needs no turn, so it is read however many requests are stuck.
	data, ok := b.disk.get(id, p.size())
	if !ok {
		shared, err, _ := b.fetching.Do(string(id[:]), func() (any, error) { return b.fetchInTurn(p) })
		if err != nil {
			return nil, err
		}
		data = shared.([]byte)
	}
	b.recent.Add(id, data)
	return data, nil
}

// fetchAfter starts on the pieces that follow one, as far as there are turns to spare.
func (b *Buckets) fetchAfter(p piece) {
	for range readAhead {
		if p.index++; p.size() <= 0 {
			return
		}
		next, id := p, p.id()
		if b.disk.has(id) || b.recent.Contains(id) {
			continue
		}
		if !b.ahead.TryAcquire(1) {
			return
		}
		go func() {
			defer b.ahead.Release(1)
			_, _, _ = b.fetching.Do(string(id[:]), func() (any, error) { return b.fetchInTurn(next) }) // a read that needs it tries again
		}()
	}
}

func (b *Buckets) fetchInTurn(p piece) ([]byte, error) {
	id := p.id()
	// Another request for it may just have ended.
	if data, ok := b.recent.Peek(id); ok {
		return data, nil
	}
	if data, ok := b.disk.get(id, p.size()); ok {
		return data, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	if b.turns.Acquire(ctx, 1) != nil {
		return nil, api.Errorf(api.CodeUnavailable, "%q was not fetched, since other reads of buckets have taken too long: try again later", p.Name)
	}
	defer b.turns.Release(1)
	data, err := b.fetch(ctx, p)
	if err == nil && !b.disk.put(id, data) {
		b.recent.Add(id, data)
	}
	return data, err
}

func (b *Buckets) fetch(ctx context.Context, p piece) ([]byte, error) {
	client, err := b.dial()
	if err != nil {
		return nil, err
	}
	bucket, key := splitAddress(p.Name)
	data := make([]byte, p.size())
	err = retry(ctx, func() error { return client.ReadAt(ctx, bucket, key, p.ETag, data, p.index*pieceSize) })
	if errors.Is(err, replica.ErrChanged) {
		err = api.Errorf(api.CodeChanged, "%q has changed or gone since it was listed: run 'durafs bucket refresh' on its attachment, and open the file again", p.Name)
	}
	if err != nil {
		b.opts.Logger.Warn("cannot read an attached file", "error", err) // a mount can say only EIO
		return nil, err
	}
	return data, nil
}
