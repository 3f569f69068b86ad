package tokens

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

// firstReleaseFinds reads a token as the first release does, and returns the workspaces that it would cover there.
func firstReleaseFinds(s Store, secret string) []string {
	var token struct {
		Workspaces []string `json:"workspaces"`
	}
	sum := sha256.Sum256([]byte(secret))
	data, err := os.ReadFile(filepath.Join(string(s), hex.EncodeToString(sum[:])+".json"))
	if err != nil || json.Unmarshal(data, &token) != nil {
		return nil
	}
	return token.Workspaces
}

func TestTheFirstReleaseRefusesANarrowedToken(t *testing.T) {
	store := Store(t.TempDir())
	for what, token := range map[string]Token{
		"plain": {ReadOnly: true}, "scopes": {Scopes: []Scope{ScopeRead}}, "branch": {Branch: "b"}, "folder": {Folder: "/f"},
		"expiry": {Expires: time.Now().Add(time.Hour)}, "limits": {Limits: Limits{Runs: 1}}, "tenant": {Tenant: "t"},
	} {
		token.Workspaces = []string{"demo"}
		secret, made, err := store.Create(token)
		expect.OK(t, err)
		expect.Equal(t, "the token that is found", expect.Value(store.Find(secret)).ID, expect.Value(store.Get(made.ID)).ID)
		expect.Equal(t, "whether the first release admits one with "+what, firstReleaseFinds(store, secret) != nil, what == "plain")
	}
}

func TestAReleasedTokenKeepsItsRights(t *testing.T) {
	token, demo := expect.Value(Store("testdata/released").Find("durafs_EQX2RBFO6PYDZKN7L4OYLMJN5X")), api.Ref{Name: "demo"}
	for _, err := range []error{token.May(Write), token.May(History), token.MayRun("js", false), token.MayCreate(demo), token.MayDelete(demo, 0)} {
		expect.OK(t, err)
	}
	expect.ErrorWith(t, token.May(Admin), "lacks the scope admin")
}

func TestAFieldOfALaterVersionAdmitsNobody(t *testing.T) {
	store := Store(t.TempDir())
	secret, made, err := store.Create(Token{Scopes: []Scope{ScopeRead}})
	expect.OK(t, err)
	path := store.path(made.ID, scopedFile)
	expect.OK(t, os.WriteFile(path, bytes.Replace(expect.Value(os.ReadFile(path)), []byte(`"scopes"`), []byte(`"only_on":"monday","scopes"`), 1), 0o600))
	expect.ErrorWith(t, expect.ErrorOf(store.Find(secret)), "admits nobody")
	expect.OK(t, store.Revoke(made.ID))
}

func adminBelow(parent string) Token {
	return Token{Workspaces: []string{AllWorkspaces}, Scopes: []Scope{ScopeRead, ScopeAdmin}, Parent: parent}
}

func TestDescendantsEndWithTheirAncestor(t *testing.T) {
	store := Store(t.TempDir())
	keeper := NewKeeper(store, nil)
	line := []Made{expect.Value(keeper.Create(t.Context(), adminBelow("")))}
	for len(line) < maxLine {
		line = append(line, expect.Value(keeper.Create(t.Context(), adminBelow(line[len(line)-1].ID))))
	}
	expect.OK(t, expect.ErrorOf(keeper.Find(line[maxLine-1].Secret)))
	expect.ErrorWith(t, expect.ErrorOf(keeper.Create(t.Context(), adminBelow(line[maxLine-1].ID))), "generations")

	expect.OK(t, keeper.Revoke(line[4].ID))
	expect.Equal(t, "the files", len(expect.Value(store.files())), 4)
	expect.OK(t, os.Remove(store.path(line[1].ID, scopedFile))) // as by a revocation that was cut short
	expect.ErrorIs(t, expect.ErrorOf(keeper.Find(line[3].Secret)), fs.ErrNotExist)
	expect.Equal(t, "the valid tokens", len(expect.Value(keeper.List())), 1)
	expect.OK(t, store.Sweep())
	expect.Equal(t, "the files", len(expect.Value(store.files())), 1)
}

func TestExpiredTokensAreClearedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := Store(t.TempDir())
		go NewKeeper(store, nil).Tend(t.Context().Done(), func(err error) { t.Error(err) })
		secret, _, err := store.Create(Token{Expires: time.Now().Add(time.Minute)})
		expect.OK(t, err)
		time.Sleep(time.Minute)
		expect.ErrorIs(t, expect.ErrorOf(store.Find(secret)), ErrExpired)
		time.Sleep(sweepEvery)
		expect.Equal(t, "the files", len(expect.Value(store.files())), 0)
	})
}
