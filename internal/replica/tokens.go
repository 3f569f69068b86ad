package replica

import (
	"context"
	"errors"
	"io/fs"
)

const (
	tokensFolder = "tokens/"
	maxToken     = 1 << 20
)

// Tokens is the folder of the bucket in which a fleet shares its tokens. It implements tokens.Bucket.
type Tokens struct{ s *Store }

// Tokens returns that folder.
func (s *Store) Tokens() Tokens { return Tokens{s} }

// List returns the names of the objects.
func (t Tokens) List(ctx context.Context) (ids []string, err error) {
	err = t.s.briefly(ctx, func() error {
		found, err := t.s.bucket.list(ctx, tokensFolder)
		ids = nil
		for _, info := range found {
			ids = append(ids, info.Key)
		}
		return err
	})
	return ids, err
}

// Get fails with fs.ErrNotExist for an object that is missing, or cannot be a token. So one that is damaged harms no other.
func (t Tokens) Get(ctx context.Context, id string) ([]byte, error) {
	var found object
	err := t.s.briefly(ctx, func() (err error) {
		found, err = t.s.bucket.get(ctx, tokensFolder+id, maxToken)
		return err
	})
	if errors.Is(err, errMissing) || errors.Is(err, errOversized) || errors.As(err, new(*damagedError)) {
		return nil, fs.ErrNotExist
	}
	return found.data, err
}

// Put makes a new object. It tries once, since a second try could not tell the first from another's.
func (t Tokens) Put(ctx context.Context, id string, data []byte) error {
	_, err := t.s.bucket.put(ctx, tokensFolder+id, data, ifAbsent)
	return err
}

// Remove deletes objects, which need not exist.
func (t Tokens) Remove(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return t.s.briefly(ctx, func() error { return t.s.bucket.remove(ctx, tokensFolder, ids) })
}
