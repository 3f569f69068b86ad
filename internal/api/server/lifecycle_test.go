package server

import (
	"context"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
)

func (oneWorkspace) Create(context.Context, api.Ref, api.Creation, Content) error { return nil }
func (oneWorkspace) Undelete(context.Context, api.DeletedWorkspace, string) error { return nil }
func (oneWorkspace) PurgeDeleted(context.Context, api.DeletedWorkspace) error     { return nil }

func (oneWorkspace) ChangeProperties(_ context.Context, _ Hold, change func(*api.Properties) error) (p api.Properties, err error) {
	err = change(&p)
	return p, err
}

func (oneWorkspace) Trash(context.Context, string) ([]api.DeletedWorkspace, error) {
	return []api.DeletedWorkspace{
		{Name: "demo", ID: "new", Deleted: time.Now()}, {Name: "demo", ID: "old", Deleted: time.Now().Add(-2 * time.Hour)},
		{Name: "demo", ID: "private project", Project: true, Deleted: time.Now()}, {Name: "private", Deleted: time.Now()},
	}, nil
}

func TestATokenSeesOnlyItsOwnTrash(t *testing.T) {
	seen := func(token tokens.Token) (ids string) {
		token.Workspaces, token.Created = []string{"demo"}, time.Now().Add(-time.Hour)
		list, err := scopedLifecycles{&scope{token: token, all: areasOf(oneWorkspace{})}}.Trash(t.Context(), "")
		expect.OK(t, err)
		for _, w := range list {
			ids += w.ID + ";"
		}
		return ids
	}
	expect.Equal(t, "a token without scopes", seen(tokens.Token{}), "new;")
	expect.Equal(t, "an admin", seen(tokens.Token{Scopes: []tokens.Scope{tokens.ScopeAdmin}}), "new;old;")
	expect.Equal(t, "a token for a branch", seen(tokens.Token{Branch: "main"}), "")
}
