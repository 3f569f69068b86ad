package replicating

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/bench/internal/report"
	"github.com/durafs/durafs/bench/internal/target"
	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/replica/fakebucket"
)

// RestartSize says how much to do in a rolling restart.
type RestartSize struct {
	// Workspaces have two writers each, who start at different daemons.
	Workspaces int
	// Rounds is how often each daemon is restarted.
	Rounds int
}

// RestartGoalSize is the size for which the goals are set.
func RestartGoalSize() RestartSize { return RestartSize{Workspaces: 8, Rounds: 3} }

// peer is one of the daemons that are restarted.
type peer struct {
	*target.Daemon
	server target.Server
}

func (p peer) start(ctx context.Context) error {
	_, err := p.ServeAs(ctx, p.server, "--advertise", p.server.URL)
	return err
}

// MeasureRestart restarts two daemons in turn, while clients that know both write to them.
func MeasureRestart(ctx context.Context, size RestartSize, newDaemon func() (*target.Daemon, error)) (_ *report.Suite, err error) {
	door := fakebucket.New().Open()
	defer door.Close()
	var peers [2]peer
	token := rand.Text()
	for i := range peers {
		p := &peers[i]
		if p.Daemon, err = newDaemon(); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, p.Close(ctx)) }()
		p.Env = append(door.Env(), "DURAFS_REPLICA="+location)
		if p.server, err = target.NewServer(ctx, token); err != nil {
			return nil, err
		}
		if err := p.start(ctx); err != nil {
			return nil, err
		}
	}
	writers := make([]*writer, 2*size.Workspaces)
	for i := range writers {
		c, err := admin.NewRemoteClient(peers[i%2].server.URL+","+peers[1-i%2].server.URL, api.Access{Token: token})
		if err != nil {
			return nil, err
		}
		defer c.Close()
		writers[i] = &writer{id: i, ws: c.Workspace(fmt.Sprint("rolling-", i/2))}
		// Which daemon makes a workspace, and so holds it first, alternates.
		if i%2 == i/2%2 {
			if err := writers[i].ws.Mkdir(ctx, "made", false); err != nil {
				return nil, err
			}
		}
	}
	if err := restartUnder(ctx, writers, peers, size.Rounds); err != nil {
		return nil, err
	}
	return summarize(ctx, writers, size)
}

func restartUnder(ctx context.Context, writers []*writer, peers [2]peer, rounds int) error {
	var done atomic.Bool
	var writing sync.WaitGroup
	defer writing.Wait()
	defer done.Store(true)
	for _, w := range writers {
		writing.Go(func() { w.run(ctx, &done) })
	}
	for i := range 2 * rounds {
		awaitWrites(writers)
		if err := errors.Join(peers[i%2].Terminate(ctx), peers[i%2].start(ctx)); err != nil {
			return err
		}
	}
	awaitWrites(writers)
	return nil
}

// awaitWrites lets each writer make some more writes, unless it has failed.
func awaitWrites(writers []*writer) {
	for _, w := range writers {
		for goal := w.written.Load() + 3; w.written.Load() < goal && w.failure.Load() == nil; {
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// summarize fails if any write has failed, or is not there.
func summarize(ctx context.Context, writers []*writer, size RestartSize) (*report.Suite, error) {
	var longest time.Duration
	var written int64
	for _, w := range writers {
		if err := w.verify(ctx); err != nil {
			return nil, fmt.Errorf("rolling restart: %w", err)
		}
		longest, written = max(longest, w.longest), written+w.written.Load()
	}
	suite := &report.Suite{
		Name: "restart", Title: "A rolling restart", FullSize: size == RestartGoalSize(),
		Caption: fmt.Sprintf("Two daemons, each restarted %d times with SIGTERM, under %d clients that write and retry.\n"+
			"The measurement fails if a write does, or cannot be read back. The bucket is in memory on loopback.", size.Rounds, len(writers)),
	}
	suite.Add("rolling restart of two daemons under writes: the longest pause", longest.Seconds(), 2, " s")
	suite.Add("writes, of which none failed or was lost", float64(written), 0, "")
	return suite, nil
}

// writer puts numbered files, one after another.
type writer struct {
	id      int
	ws      client.Workspace
	written atomic.Int64
	failure atomic.Pointer[error]
	longest time.Duration
}

func (w *writer) file(n int64) (path, content string) {
	path = fmt.Sprintf("%d/%d", w.id, n)
	return path, strings.Repeat(path, 200)
}

func (w *writer) run(ctx context.Context, done *atomic.Bool) {
	for ; !done.Load(); time.Sleep(20 * time.Millisecond) {
		path, content := w.file(w.written.Load())
		began := time.Now()
		if _, err := w.ws.Put(ctx, path, strings.NewReader(content)); err != nil {
			w.failure.Store(&err)
			return
		}
		w.longest = max(w.longest, time.Since(began))
		w.written.Add(1)
	}
}

func (w *writer) verify(ctx context.Context) error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	for n := range w.written.Load() {
		path, want := w.file(n)
		var got strings.Builder
		if err := w.ws.Cat(ctx, path, 0, -1, &got); err != nil {
			return err
		} else if got.String() != want {
			return fmt.Errorf("%s has other content than was written", path)
		}
	}
	return nil
}
