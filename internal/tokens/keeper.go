package tokens

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// Keeper is a Store as a daemon uses it. In a fleet, the tokens that admins make are kept in the bucket, and
// the Store has copies of them.
type Keeper struct {
	store Store
	fleet *fleet // nil outside of one
}

// NewKeeper returns the keeper of a store. bucket is nil unless the daemon is one of a fleet.
func NewKeeper(store Store, bucket Bucket) *Keeper {
	if bucket == nil {
		return &Keeper{store: store}
	}
	return &Keeper{store: store, fleet: &fleet{store: store, bucket: bucket}}
}

// Find is [Store.Find]. It may fail with CodeUnavailable.
func (k *Keeper) Find(secret string) (Token, error) {
	if !strings.HasPrefix(secret, secretPrefix) {
		return k.store.Find(secret) // the bucket has no such secret
	}
	return tokenOf(k.current(func() ([]record, error) { return k.store.find(secret) }))
}

// Get is [Store.Get]. It may fail with CodeUnavailable.
func (k *Keeper) Get(id string) (Token, error) { return tokenOf(k.get(id)) }

func (k *Keeper) get(id string) ([]record, error) {
	return k.current(func() ([]record, error) { return k.store.get(id) })
}

// current looks a token up, and asks the bucket if it is unknown here or its copy may be out of date.
func (k *Keeper) current(look func() ([]record, error)) ([]record, error) {
	line, err := look()
	shared := slices.ContainsFunc(line, record.shared)
	unknown := errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrExpired)
	switch {
	case k.fleet == nil && shared:
		return nil, fs.ErrNotExist // this daemon would not hear of its revocation
	case k.fleet == nil, !shared && !unknown, shared && k.fleet.trusted():
		return line, err
	}
	if err := k.fleet.catchUp(); err != nil {
		return nil, err
	}
	return look()
}

// Create makes a token, which its parent, if it has one, has granted.
func (k *Keeper) Create(ctx context.Context, t Token) (Made, error) {
	if t.Parent == "" {
		return k.createHere(t)
	}
	ancestors, err := k.get(t.Parent)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Made{}, api.Errorf(api.CodeUnauthorized, "the token has been revoked")
	case err != nil:
		return Made{}, err
	case len(ancestors) == maxLine:
		return Made{}, api.Errorf(api.CodeDenied, "this token is %d generations deep, which is the limit: use one of its ancestors", maxLine)
	case k.fleet == nil:
		return k.createHere(t)
	}
	secret, r := k.store.unused(t)
	r.Seal = r.sealBy(ancestors[len(ancestors)-1])
	data, err := json.Marshal(r)
	if err != nil {
		return Made{}, err
	}
	if err := k.fleet.bucket.Put(ctx, r.Token.ID, data); err != nil {
		return Made{}, errBucket("no token was made")
	}
	return Made{r.Token, secret}, publish(k.store.path(r.Token.ID, sharedFile), data)
}

func (k *Keeper) createHere(t Token) (Made, error) {
	secret, t, err := k.store.Create(t)
	return Made{t, secret}, err
}

// List returns the valid tokens, oldest first.
func (k *Keeper) List() ([]Token, error) {
	if k.fleet != nil {
		if err := k.fleet.catchUp(); err != nil {
			return nil, err
		}
	}
	all, _, err := k.store.List()
	return all, err
}

// Revoke is [Store.Revoke], and returns once the bucket knows.
func (k *Keeper) Revoke(id string) error {
	if err := k.store.Revoke(id); err != nil || k.fleet == nil {
		return err
	}
	if k.fleet.hasRevoked() && k.fleet.catchUp() != nil {
		return errBucket("the token is revoked at this daemon, which will tell the others when it can")
	}
	return nil
}

const (
	sweepEvery = 10 * time.Minute
	// tellEvery is how soon the bucket hears of a token that a command has revoked in the folder.
	tellEvery = 2 * time.Second
)

// Tend clears expired tokens away, and passes revocations on to the bucket, until stop is closed.
func (k *Keeper) Tend(stop <-chan struct{}, report func(error)) {
	var tell <-chan time.Time
	if k.fleet != nil {
		tell = time.Tick(tellEvery)
	}
	for sweep := time.After(0); ; {
		select {
		case <-stop:
			return
		case <-sweep:
			sweep = time.After(sweepEvery)
			if err := k.store.Sweep(); err != nil {
				report(err)
			}
		case <-tell:
			if k.fleet.hasRevoked() {
				_ = k.fleet.catchUp() // the next tick tries again
			}
		}
	}
}
