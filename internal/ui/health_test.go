package ui

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
)

// The browser's tests cannot bring these about.
func TestHealthNamesEachTrouble(t *testing.T) {
	h := healthState{
		Summary: api.Summary{Failure: "disk <full>", Replica: api.Replication{State: "lapsed", LagMS: 90_000}},
		Quota:   api.Quota{QuotaBytes: 100, UsedBytes: 120},
		Mirrors: []mirrorRow{{Mirror: api.Mirror{Failure: "no route", Pending: 2}}},
		Opened:  true, OnHost: true,
	}
	h.findTroubles([]api.Stranded{{Warning: "/mnt is busy"}})
	page := httptest.NewRecorder()
	expect.OK(t, New(Options{}).render(page, http.StatusOK, "health-state", frame{Ref: api.Ref{Name: "demo"}, Data: h}))
	expect.Contains(t, "the page", page.Body.String(), "not on disk", "disk &lt;full&gt;", "Lease lapsed", "1m30s behind",
		"100% used", "nearly used up", "stranded", "/mnt is busy", "cannot sync", "no route", "2 paths to send")
}
