package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/tokens"
)

const (
	// maxPause is how long newcomers wait for the requests before them to end, so that a workspace can be handed over.
	maxPause  = time.Second
	drainPoll = 5 * time.Millisecond
	// noWorkspace stands for a workspace in the routes that name none.
	noWorkspace = ""
)

// Drainable is a Service that can let its requests finish before it stops.
type Drainable interface{ Drain() *Drain }

// Drain counts the requests under way in each workspace, and stops serving one workspace at a time.
// A request is turned away only as it comes in, so one that is refused has done nothing. The zero Drain serves all.
type Drain struct {
	mu        sync.Mutex
	announced bool
	// served is nil until the drain begins, and then has the workspaces that still take requests.
	served map[string]bool
	busy   map[string]int
	// paused has a channel for each workspace that is being handed over, which is closed when that is decided.
	paused map[string]chan struct{}
	// calls counts all requests that end by themselves, forwarded ones too. lastCall is when one last did.
	calls    int
	lastCall time.Time
}

func drainOf(service Service) *Drain {
	if s, ok := service.(Drainable); ok {
		return s.Drain()
	}
	return new(Drain)
}

// Announce makes /health fail, and has clients close their connections. All is still served.
func (d *Drain) Announce() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.announced = true
}

// Begin goes on serving only the workspaces that are open or have a request, and returns their names.
func (d *Drain) Begin(open []string) (served []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.served, d.paused = map[string]bool{noWorkspace: true}, map[string]chan struct{}{}
	for _, name := range slices.AppendSeq(slices.Clone(open), maps.Keys(d.busy)) {
		d.served[name] = true
	}
	return slices.Sorted(maps.Keys(d.served))
}

// Cancel serves everything again. No HandOver may be under way.
func (d *Drain) Cancel() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.announced, d.served = false, nil
}

// HandOver holds back a workspace's new requests, and calls leave once the others have ended. If leave returns true,
// the workspace is served no more. HandOver says whether leave was called: after maxPause it lets the newcomers in instead.
func (d *Drain) HandOver(ctx context.Context, name string, leave func() bool) (called bool) {
	decided := make(chan struct{})
	d.mu.Lock()
	d.paused[name] = decided
	d.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, maxPause)
	defer cancel()
	called = d.await(ctx, func() bool { return d.busy[name] == 0 })
	left := called && leave()

	d.mu.Lock()
	defer d.mu.Unlock()
	if left {
		delete(d.served, name)
	}
	delete(d.paused, name)
	close(decided)
	return called
}

// AwaitQuiet returns when no request has been under way for some time, or ctx has ended.
func (d *Drain) AwaitQuiet(ctx context.Context, quiet time.Duration) {
	d.await(ctx, func() bool { return d.calls == 0 && time.Since(d.lastCall) >= quiet })
}

// await asks done with the mutex held.
func (d *Drain) await(ctx context.Context, done func() bool) bool {
	for ; ; time.Sleep(drainPoll) {
		d.mu.Lock()
		isDone := done()
		d.mu.Unlock()
		if isDone || ctx.Err() != nil {
			return isDone
		}
	}
}

func (d *Drain) isAnnounced() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.announced
}

// count notes a call that ends by itself, until done is called.
func (d *Drain) count(r route) (done func()) {
	if r.ignoresDrain() || r.isEndless() {
		return func() {}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls++
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.calls, d.lastCall = d.calls-1, time.Now()
	}
}

// enter waits out a handover, and returns nil if the route is not to be served here.
func (d *Drain) enter(ctx context.Context, name string, r route) (leave func()) {
	// The calls of an agent's tool come in one by one, and each may be forwarded.
	if r.ignoresDrain() || r.endsIn("/mcp") {
		return func() {}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if decided := d.paused[name]; decided != nil {
		d.mu.Unlock()
		select {
		case <-decided:
		case <-ctx.Done():
		}
		d.mu.Lock()
	}
	switch {
	case d.paused[name] != nil, d.served != nil && (!d.served[name] || r.startsRun()):
		return nil
	case r.isEndless():
		return func() {}
	case d.busy == nil:
		d.busy = map[string]int{}
	}
	d.busy[name]++
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.busy[name]--; d.busy[name] == 0 {
			delete(d.busy, name)
		}
	}
}

// ignoresDrain is true of the routes about the daemon itself.
func (r route) ignoresDrain() bool {
	return r.needs == tokens.Host && !strings.Contains(r.pattern, "{ws}") ||
		slices.Contains([]string{"GET /health", "GET /metrics", "GET /v1/hello", "GET /v1/status"}, r.pattern)
}

// isEndless is true of the routes that wait for news. No drain waits for them: they are sent away, and can resume.
func (r route) isEndless() bool {
	return r.endsIn("/changes", "/events", "/sync/wait", "/offers/{backend}")
}

// startsRun is true of a route whose work could outlast any drain.
func (r route) startsRun() bool { return r.endsIn("/exec") }

// errDraining tells the client that nothing was done, and when to try again.
func (c *call) errDraining() error {
	c.w.Header().Set("Retry-After", "1")
	return api.Errorf(api.CodeStopping, "the daemon is draining, and has done nothing: try again, here or at another daemon")
}
