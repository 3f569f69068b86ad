package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/idempotency"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

// gated is a daemon whose runs say their source, and end when the gate opens.
type gated struct {
	oneWorkspace
	echo
	keys    *idempotency.Store
	gate    chan struct{}
	started *atomic.Int32
}

func (g gated) Keys() *idempotency.Store { return g.keys }

func (g gated) Run(ctx context.Context, spec runner.Spec, target runner.Target, job runner.Job) (runner.Outcome, error) {
	g.started.Add(1)
	outcome, err := g.echo.Run(ctx, spec, target, job)
	<-g.gate
	return outcome, err
}

func newGated(t *testing.T) (caller, gated) {
	t.Helper()
	_, ws := newRemote(t)
	g := gated{oneWorkspace: oneWorkspace{ws: ws, runner: &runner.Runner{Temp: t.TempDir()}}, keys: idempotency.New(t.TempDir()), gate: make(chan struct{}), started: new(atomic.Int32)}
	g.runner.Backends = map[string]runner.Backend{"js": g}
	return g.caller(), g
}

func (g gated) caller() caller { return callerOf(NewRemoteHandler(g, statRoot, spelledToken)) }

func ofTenant(tenant, id string, limits tokens.Limits) string {
	token := withScopes(tokens.ScopeWrite, tokens.ScopeExec)
	token.ID, token.Tenant, token.Limits = id, tenant, limits
	return spell(token)
}

func wantTooMany(t *testing.T, w *httptest.ResponseRecorder, code string) {
	t.Helper()
	expect.Equal(t, "the status and Retry-After", [2]any{w.Code, w.Header().Get("Retry-After")}, [2]any{http.StatusTooManyRequests, "1"})
	expect.Contains(t, "the error", w.Body.String(), code)
}

const someCode = `{"backend": "js", "source": "hello"}`

func TestATenantsRunsCountUntilTheyEnd(t *testing.T) {
	call, g := newGated(t)
	one := tokens.Limits{Runs: 1}
	expect.Equal(t, "a bad run", call(ofTenant("acme", "1", one), "POST", demo+"/exec", `{"backend": "js"}`).Code, http.StatusBadRequest)
	expect.Equal(t, "the first", call(ofTenant("acme", "1", one), "POST", demo+"/exec?detach=true", someCode).Code, http.StatusOK)
	wantTooMany(t, call(ofTenant("acme", "2", one), "POST", demo+"/exec", someCode), "EEXEC_BUSY")
	expect.Equal(t, "another tenant's", call(ofTenant("", "3", one), "POST", demo+"/exec?detach=true", someCode).Code, http.StatusOK)
	close(g.gate)
	for _, run := range []string{"1", "2"} {
		call(ofTenant("", "4", tokens.Limits{}), "GET", demo+"/runs/"+run, "")
	}
	for range 20 {
		expect.Equal(t, "one after another", call(ofTenant("acme", "2", one), "POST", demo+"/exec", someCode).Code, http.StatusOK)
	}
}

func TestATenantsRequestsAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, g := newGated(t)
		slow := ofTenant("acme", "1", tokens.Limits{RequestsPerSecond: 2})
		for range 2 {
			for range 2 {
				expect.Equal(t, "an MCP call, which makes one of its own", call(slow, "POST", demo+"/mcp", "").Code, http.StatusOK)
			}
			wantTooMany(t, call(slow, "PUT", demo+"/file?path=f", "x"), "rate_limited")
			expect.Equal(t, "the file, to another", call(ofTenant("other", "2", tokens.Limits{}), "GET", demo+"/stat?path=f", "").Code, http.StatusNotFound)
			time.Sleep(time.Second)
		}

		single := ofTenant("acme", "1", tokens.Limits{Requests: 1})
		expect.Equal(t, "an MCP call", call(single, "POST", demo+"/mcp", "").Code, http.StatusOK)
		go call(single, "POST", demo+"/exec", someCode)
		synctest.Wait()
		wantTooMany(t, call(single, "GET", "/v1/hello", ""), "rate_limited")
		close(g.gate)
		synctest.Wait()
		expect.Equal(t, "afterwards", call(single, "GET", "/v1/hello", "").Code, http.StatusOK)
	})
}
