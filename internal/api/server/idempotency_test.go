package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/tokens"
)

func TestAKeyStartsOneRun(t *testing.T) {
	call, g := newGated(t)
	acme := ofTenant("acme", "1", tokens.Limits{Runs: 1})
	exec := func(call caller, secret, target, body string) *httptest.ResponseRecorder {
		return call(secret, "POST", demo+target, body, api.IdempotencyHeader, "k")
	}
	var retries sync.WaitGroup
	for range 5 {
		retries.Go(func() {
			expect.Contains(t, "a retry under way", exec(call, acme, "/exec?detach=true", someCode).Body.String(), `"id":1,`)
		})
	}
	retries.Wait()
	close(g.gate)
	again := exec(call, ofTenant("acme", "2", tokens.Limits{}), "/exec", `{"source":"hello","backend":"js"}`)
	expect.Contains(t, "a later retry", again.Body.String(), `"id":1,`, `"data":"hello"`, `"ended"`)
	expect.Equal(t, "its header", again.Header().Get(api.ReplayedHeader), "true")
	expect.Equal(t, "on another tree", exec(call, acme, ":b/exec", someCode).Code, http.StatusUnprocessableEntity)

	elsewhere := g
	elsewhere.keys = idempotency.New(t.TempDir())
	for _, call := range []caller{call, elsewhere.caller()} {
		expect.Contains(t, "a retry", exec(call, acme, "/exec", someCode).Body.String(), `"id":1,`)
		expect.Equal(t, "another body", exec(call, acme, "/exec", `{"backend": "js", "source": "bye"}`).Code, http.StatusUnprocessableEntity)
	}
	expect.Equal(t, "the runs", g.started.Load(), 1)
	expect.Contains(t, "another tenant's", exec(call, ofTenant("other", "3", tokens.Limits{}), "/exec", someCode).Body.String(), `"id":2,`)
	expect.Equal(t, "open input", exec(call, acme, "/exec", `{"backend": "js", "source": "s", "open_stdin": true}`).Code, http.StatusBadRequest)
	expect.Equal(t, "a long key", call(acme, "POST", demo+"/exec", someCode, api.IdempotencyHeader, strings.Repeat("k", 256)).Code, http.StatusBadRequest)

	_, fresh := newGated(t)
	fresh.keys = g.keys
	expect.Contains(t, "once the record has gone", exec(fresh.caller(), acme, "/exec", someCode).Body.String(), "nothing was run again")
}

func TestOnceKeepsOnlyASuccess(t *testing.T) {
	_, g := newGated(t)
	works, failure := 0, errors.New("it fails")
	try := func(key, target string, body io.Reader) (int, error) {
		r := httptest.NewRequest("PUT", target, body)
		r.Header.Set(api.IdempotencyHeader, key)
		c := newCall(g, newBudgets(), httptest.NewRecorder(), r)
		return once(c, func() (int, error) {
			works++
			return works, errors.Join(failure, json.NewDecoder(iotest.OneByteReader(c.r.Body)).Decode(new(any)))
		})
	}
	expect.ErrorIs(t, expect.ErrorOf(try("k", "/a?x=1", strings.NewReader("{} "))), failure)
	failure = nil
	for _, target := range []string{"/a?x=1", "/a?replicated=true&x=1"} {
		expect.Equal(t, "the result", expect.Value(try("k", target, strings.NewReader("{} "))), 2)
	}
	for _, other := range [][2]string{{"/b?x=1", "{} "}, {"/a?x=2", "{} "}, {"/a?x=1", "{}"}, {"/a?x=1", "[] "}, {"/a?x=1", "{}  "}} {
		_, err := try("k", other[0], strings.NewReader(other[1]))
		expect.Equal(t, "the code for "+other[0]+other[1], api.CodeOf(err), api.CodeKeyReused)
	}
	hungUp := io.MultiReader(strings.NewReader("{}"), iotest.ErrReader(io.ErrUnexpectedEOF))
	expect.Equal(t, "the result of a body whose end never came", expect.Value(try("cut", "/a", hungUp)), 3)
	expect.Equal(t, "its retry's", expect.Value(try("cut", "/a", strings.NewReader("{}\n"))), 3)
}

func TestARepeatedCreateNamesNoPathOfTheHostToAToken(t *testing.T) {
	_, g := newGated(t)
	// The socket shares its keys with DURAFS_TOKEN, which has no ID.
	first := callerOf(NewHandler(g, nil))("", "POST", demo+"/create", "", api.IdempotencyHeader, "k")
	expect.Contains(t, "the socket's answer", first.Body.String(), "/host/demo.db")
	again := g.caller()(spell(tokens.Token{Workspaces: []string{"demo"}}), "POST", demo+"/create", "", api.IdempotencyHeader, "k")
	expect.Equal(t, "it is a repeat", again.Header().Get(api.ReplayedHeader), "true")
	expect.Contains(t, "the token's answer", again.Body.String(), `"path":""`)
}

func TestARouteThatIgnoresAKeySaysSo(t *testing.T) {
	call, _ := newGated(t)
	warning := func(method, target, body string) string {
		return call(spell(withAllScopes()), method, demo+target, body, api.IdempotencyHeader, target).Header().Get(api.WarningHeader)
	}
	expect.Contains(t, "of an append", warning("POST", "/append?path=f", "x"), api.IdempotencyHeader)
	expect.Equal(t, "of a read", warning("GET", "/ls", ""), "")
	expect.Equal(t, "of a create", warning("POST", "/create", ""), "")
	expect.Equal(t, "of an exec", warning("POST", "/exec", `{"backend": "none"}`), "")
}
