package tokens

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/durafs/durafs/internal/api"
)

func TestRights(t *testing.T) {
	writer := Token{Workspaces: []string{"demo"}, Backends: []string{"js"}, Offers: []string{"far"}}
	reader := writer
	reader.ReadOnly = true
	all := Token{Workspaces: []string{AllWorkspaces}}
	demo := api.Ref{Name: "demo"}

	for what, err := range map[string]error{
		"a read":                       reader.May(Read),
		"a write":                      writer.May(Write),
		"a branch of its workspace":    writer.MayOpen(api.Ref{Name: "demo", Tree: api.Tree{Branch: "try"}}),
		"any name, with *":             all.MayOpen(api.Ref{Name: "other"}),
		"its backend":                  writer.MayRun("js", false),
		"a reader's read-only backend": reader.MayRun("js", true),
		"its offer":                    writer.MayOffer("far", false),
		"a reader's read-only offer":   reader.MayOffer("far", true),
		"deleting what has no quota":   writer.MayDelete(demo, 0),
	} {
		if err != nil {
			t.Errorf("%s is refused: %v", what, err)
		}
	}
	for what, err := range map[string]error{
		"the host":                       all.May(Host),
		"a reader's write":               reader.May(Write),
		"another workspace":              writer.MayOpen(api.Ref{Name: "other"}),
		"a path, with *":                 all.MayOpen(api.Ref{Path: "/demo.db"}),
		"running on what it may offer":   writer.MayRun("far", true),
		"offering what it may run on":    writer.MayOffer("js", true),
		"a reader's backend that writes": reader.MayRun("js", false),
		"a reader's offer that writes":   reader.MayOffer("far", false),
		"deleting what has a quota":      writer.MayDelete(demo, 1<<30),
	} {
		if api.CodeOf(err) != api.CodeDenied {
			t.Errorf("%s gives %v", what, err)
		}
	}
}

func TestValidate(t *testing.T) {
	if err := (Token{Workspaces: []string{"demo", AllWorkspaces}, Backends: []string{"js"}}).Validate(); err != nil {
		t.Error(err)
	}
	for _, bad := range []Token{
		{Workspaces: []string{"demo:try"}}, {Workspaces: []string{"demo.db"}}, {Workspaces: []string{"d*e"}},
		{Backends: []string{"a b"}}, {Offers: []string{""}},
	} {
		if err := bad.Validate(); api.CodeOf(err) != api.CodeInvalid {
			t.Errorf("%+v gives %v", bad, err)
		}
	}
}

func TestARevokedTokenIsNotFound(t *testing.T) {
	store := Store(t.TempDir())
	secret, made, err := store.Create(Token{Workspaces: []string{"demo"}})
	if err != nil {
		t.Fatal(err)
	}
	if found, err := store.Find(secret); err != nil || found.ID != made.ID || !found.Covers("demo") {
		t.Errorf("found %+v: %v", found, err)
	}
	if err := store.Revoke(made.ID); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Find(secret); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after it is revoked: %v", err)
	}
}
