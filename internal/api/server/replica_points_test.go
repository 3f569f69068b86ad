package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/tokens"
)

func (oneWorkspace) Points(context.Context, string) ([]api.Point, error) {
	return []api.Point{{Time: time.Unix(1, 0), Rev: 1}}, nil
}

func (oneWorkspace) PointAt(_ context.Context, _ string, at time.Time) (api.Point, error) {
	return api.Point{Time: at, Rev: 1}, nil
}

func (oneWorkspace) Recover(context.Context, string, time.Time, api.Ref) error { return nil }

func TestARecoveryKeepsToItsToken(t *testing.T) {
	call, _ := newRemote(t)
	for query, status := range map[string]int{
		"as=private": http.StatusForbidden, "as=/host/x.db": http.StatusForbidden, "": http.StatusForbidden,
		"as=demo:b": http.StatusBadRequest, "as=demo&at=": http.StatusBadRequest, "as=demo&at=yesterday": http.StatusBadRequest,
	} {
		if w := call("writer", "POST", demo+"/recover?"+query, ""); w.Code != status {
			t.Errorf("%s: %d %s", query, w.Code, w.Body)
		}
	}
}

// reusedName has the points of a workspace that was deleted, at the times 10 and 30, and of the next of its name, at 50.
type reusedName struct{ oneWorkspace }

func (reusedName) Points(context.Context, string) ([]api.Point, error) {
	return []api.Point{{Time: time.Unix(10, 0), Deleted: true}, {Time: time.Unix(30, 0), Deleted: true}, {Time: time.Unix(50, 0)}}, nil
}

func (reusedName) PointAt(_ context.Context, _ string, at time.Time) (api.Point, error) {
	return api.Point{Time: at, Deleted: at.Unix() < 50}, nil
}

func TestTheNextTenantOfANameCannotRecoverTheLast(t *testing.T) {
	call := callerOf(NewRemoteHandler(reusedName{}, statRoot, spelledToken))
	for _, c := range []struct {
		token tokens.Token
		sees  []int64
	}{
		{tokens.Token{Created: time.Unix(20, 0)}, []int64{30, 50}},
		{tokens.Token{Created: time.Unix(60, 0)}, []int64{50}},
		{tokens.Token{Created: time.Unix(60, 0), Scopes: []tokens.Scope{tokens.ScopeAdmin}}, []int64{10, 30, 50}},
	} {
		c.token.Workspaces = []string{"demo*"}
		var points []api.Point
		expect.OK(t, json.Unmarshal(call(spell(c.token), "GET", demo+"/points", "").Body.Bytes(), &points))
		expect.Equal(t, "the points that are listed", len(points), len(c.sees))
		for _, at := range []int64{10, 30, 50} {
			w := call(spell(c.token), "POST", demo+"/recover?at="+time.Unix(at, 0).UTC().Format(time.RFC3339), "")
			if (w.Code == http.StatusOK) != slices.Contains(c.sees, at) {
				t.Errorf("the point at %d, for %s: %d %s", at, spell(c.token), w.Code, w.Body)
			}
		}
	}
}
