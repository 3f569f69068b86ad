package server

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/tokens"
)

// Tenants is what a daemon keeps of its clients. It is not narrowed to a token, so the routes must ask that.
type Tenants interface {
	Tokens() *tokens.Keeper
	Keys() *idempotency.Store
}

func tokenRoutes() []route {
	return []route{
		{"GET /v1/whoami", tokens.Read, serveWhoami, "", 0},
		{"POST /v1/tokens", tokens.Admin, serveCreateToken, "", 0},
		{"GET /v1/tokens", tokens.Admin, serveTokens, "limit cursor", 0},
		{"DELETE /v1/tokens/{token}", tokens.Admin, serveRevokeToken, "", 0},
	}
}

func serveWhoami(c *call) error {
	if c.token == nil {
		return c.answer(tokens.OwnerIdentity(), nil)
	}
	return c.answer(c.token.Identity(), nil)
}

func serveCreateToken(c *call) error {
	var r tokens.Request
	if err := c.decode(&r, "a request for a token"); err != nil {
		return err
	}
	wanted, err := r.Token(time.Now())
	if err == nil && c.token != nil {
		wanted, err = c.token.Grant(wanted)
	}
	if err != nil {
		return err
	}
	made, err := c.tenants.Tokens().Create(c.r.Context(), wanted)
	c.w.Header().Set("Cache-Control", "no-store")
	return c.answer(made, c.storeFailure(err, "tokens"))
}

func (c *call) oversees(other tokens.Token) bool { return c.token == nil || c.token.Oversees(other) }

func serveTokens(c *call) error {
	all, err := c.tenants.Tokens().List()
	all = slices.DeleteFunc(all, func(t tokens.Token) bool { return !c.oversees(t) })
	return answerList(c, all, func(t tokens.Token) string { return timeKey(t.Created) + t.ID }, c.storeFailure(err, "tokens"))
}

func serveRevokeToken(c *call) error {
	id, keeper := c.r.PathValue("token"), c.tenants.Tokens()
	doomed, err := keeper.Get(id)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !c.oversees(doomed) {
		return tokens.ErrNoToken(id)
	}
	if err == nil {
		err = keeper.Revoke(id)
	}
	return c.storeFailure(err, "tokens")
}

// storeFailure keeps from a token the path in which the daemon has failed to keep something.
func (c *call) storeFailure(err error, what string) error {
	if _, worded := errors.AsType[*api.Error](err); err == nil || worded || c.token == nil {
		return err
	}
	cause := "a file is damaged"
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		cause = inPath.Err.Error()
	}
	return api.Errorf(api.CodeFailed, "the server cannot read or write its %s: %s", what, cause)
}
