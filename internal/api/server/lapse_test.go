package server

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/durafs/durafs/internal/expect"
)

func TestCallsUnderWayEndWithTheirToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, ws := newRemote(t)
		call("writer", "PUT", demo+"/file?path=large", strings.Repeat("line\n", 1<<16))
		p := servePipes(t, oneWorkspace{ws: ws})
		upload := p.send("good", "PUT WS/file?path=half", 10, "half")
		p.send("good", "GET WS/file?path=large", 0, "") // which nobody reads
		feed := p.send("good", "GET WS/changes?follow=true", 0, "")
		go func() { _, _ = io.Copy(io.Discard, feed) }()
		time.Sleep(time.Minute)
		expect.Equal(t, "the connections", p.open.Load(), 3)

		p.revoked.Store(true)
		revoked := time.Now()
		expect.Equal(t, "the upload's status", p.status(upload), http.StatusUnauthorized)
		time.Sleep(time.Until(revoked.Add(2*lapseCheck + maxDrain)))
		expect.Equal(t, "the connections that are left", p.open.Load(), 0)
		expect.Equal(t, "the half file", call("writer", "GET", demo+"/stat?path=half", "").Code, http.StatusNotFound)
	})
}

func TestAFeedEndsWhenItsTokenExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, store := withStore(t)
		token := withScopes()
		token.Expires = time.Now().Add(90500 * time.Millisecond)
		secret, _, err := store.Create(token)
		expect.OK(t, err)
		w := call(secret, "GET", demo+"/changes?follow=true", "", "TE", "trailers")
		expect.Equal(t, "the time past the expiry", time.Since(token.Expires), 0)
		expect.Contains(t, "the trailer", w.Header().Get("Durafs-Error"), "unauthorized")
		expect.Contains(t, "the next answer", call(secret, "GET", "/v1/hello", "").Body.String(), "has expired")
	})
}
