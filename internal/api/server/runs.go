package server

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

// runRoutes leave it to the backend's settings whether a run writes.
func runRoutes() []route {
	return []route{
		{"GET /v1/backends", tokens.Read, serveBackends, "limit cursor", lenient},
		{"POST /v1/workspaces/{ws}/exec", tokens.Exec, serveExec, "detach save_output", lenient | repeatable},
		{"GET /v1/workspaces/{ws}/runs", tokens.Exec, serveRuns, "limit cursor", lenient},
		{"GET /v1/workspaces/{ws}/runs/{id}", tokens.Exec, serveAttach, "offset", lenient},
		{"POST /v1/workspaces/{ws}/runs/{id}/stdin", tokens.Exec, serveStdin, "", lenient},
		{"POST /v1/workspaces/{ws}/runs/{id}/kill", tokens.Exec, serveKill, "", lenient},
		{"GET /v1/workspaces/{ws}/offers/{backend}", tokens.Exec, serveOffer, "", lenient},
	}
}

// mayUse checks the token against a backend, or against the one that a run has.
func (c *call) mayUse(backend string, readOnly bool) error {
	if c.token == nil {
		return nil
	}
	return c.token.MayRun(backend, readOnly)
}

func serveBackends(c *call) error {
	config, err := c.runs.Config()
	list := []api.Backend{}
	for _, id := range slices.Sorted(maps.Keys(config.Backends)) {
		s := config.Backends[id]
		if c.mayUse(id, s.ReadOnly) != nil {
			continue
		}
		b := api.Backend{
			ID: id, Type: s.Type, Default: id == config.DefaultBackend, ReadOnly: s.ReadOnly,
			Network: s.Network || len(s.AllowNet) > 0, AllowNet: s.AllowNet,
			Timeout: s.Timeout, MemoryBytes: s.Memory, OutputBytes: s.Output,
		}
		if confinement, err := c.runs.Confinement(s); err == nil {
			b.Confinement = &confinement
		} else {
			b.Refusal = err.Error()
		}
		list = append(list, b)
	}
	return answerList(c, list, func(b api.Backend) string { return b.ID }, err)
}

func serveExec(c *call) error {
	detach, r := c.flag("detach"), runner.Request{SaveOutput: c.flag("save_output")}
	ref, err := c.ref()
	if err != nil {
		return err
	}
	if err := c.decode(&r, "a request to run code"); err != nil {
		return err
	}
	config, err := c.runs.Config()
	if err != nil {
		return err
	}
	spec, unknown := config.Backend(r.Backend)
	if err := cmp.Or(c.mayUse(cmp.Or(r.Backend, config.DefaultBackend), spec.ReadOnly), unknown); err != nil {
		return err
	}
	r.Yield = c.token != nil && c.token.Limits != tokens.Limits{}
	run, err := c.startRun(ref, !spec.ReadOnly, config, r)
	if err != nil {
		return err
	}
	defer run.Release()
	if detach {
		return json.NewEncoder(c.stream(api.MediaLines)).Encode(api.RunEvent{Type: api.RunStarted, Run: new(run.Record())})
	}
	return c.follow(run, 0)
}

// follow streams a run to its end. The run goes on if the client goes.
func (c *call) follow(run *runner.Run, offset int64) error {
	var mu sync.Mutex
	enc := json.NewEncoder(c.stream(api.MediaLines))
	send := func(e api.RunEvent) error {
		mu.Lock()
		defer mu.Unlock()
		return enc.Encode(e)
	}
	flush := func() error {
		mu.Lock()
		defer mu.Unlock()
		return http.NewResponseController(c.w).Flush()
	}
	if err := send(api.RunEvent{Type: api.RunStarted, Run: new(run.Record())}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(c.r.Context())
	var beating sync.WaitGroup
	beating.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(heartbeat):
				if err := c.readmit(); err != nil {
					cancel(err)
				}
				_, _ = send(api.RunEvent{Type: api.RunWaiting}), flush()
			}
		}
	})
	err := run.Follow(ctx, offset, func(p runner.Piece) error { return send(api.RunEvent{Type: api.RunOutput, Piece: &p}) }, flush)
	cancel(err)
	if beating.Wait(); err != nil {
		return context.Cause(ctx)
	}
	return send(api.RunEvent{Type: api.RunEnded, Run: new(run.Record())})
}

func serveRuns(c *call) error {
	ref, err := c.ref()
	if err != nil {
		return err
	}
	all, err := c.runs.Runs(c.r.Context(), ref)
	all = slices.DeleteFunc(all, func(r runner.Record) bool { return c.mayUse(r.Backend, r.ReadOnly) != nil })
	return answerList(c, all, func(r runner.Record) string { return numberKey(r.ID) }, err)
}

func (c *call) onRun(use func(*runner.Run) error) error {
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil || id < 1 {
		c.reject("a run's id is a number from 1 on: 'durafs runs' lists them")
	}
	ref, err := c.ref()
	if err != nil {
		return err
	}
	run, err := c.runs.FindRun(c.r.Context(), ref, id)
	if err != nil {
		return err
	}
	defer run.Release()
	if err := c.mayUse(run.Record().Backend, run.Record().ReadOnly); err != nil {
		return err
	}
	return use(run)
}

func serveAttach(c *call) error {
	offset := c.number("offset", 0)
	return c.onRun(func(run *runner.Run) error { return c.follow(run, offset) })
}

func serveStdin(c *call) error {
	return c.onRun(func(run *runner.Run) error {
		if guard, ok := c.w.(*stallGuard); ok {
			defer guard.allowSilence(run.Done())()
		}
		return run.Feed(admittedBody{c})
	})
}

// admittedBody breaks off when its token is revoked: input to a shell is more code.
type admittedBody struct{ c *call }

func (b admittedBody) Read(p []byte) (int, error) {
	n, err := b.c.r.Body.Read(p)
	if err := b.c.readmit(); err != nil {
		return 0, err
	}
	return n, err
}

func serveKill(c *call) error {
	return c.onRun(func(run *runner.Run) error {
		run.Cancel()
		select {
		case <-run.Done():
			return c.answer(run.Record(), nil)
		case <-c.r.Context().Done():
			return c.r.Context().Err()
		}
	})
}
