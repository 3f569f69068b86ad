package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/records"
)

const (
	// answerWait allows for a daemon that is recovering or closing a large
	// workspace.
	answerWait = time.Minute
	helloWait  = time.Second
	pollEvery  = 5 * time.Millisecond
)

// Connect returns a client of the home's daemon, and starts the daemon if there
// is none. What a new daemon has to report of its recovery goes to warn.
func Connect(ctx context.Context, h home.Dir, warn func(string)) (*client.Client, error) {
	daemon, hello, err := reach(ctx, h, func() error { return spawn(ctx, h, warn) })
	if err != nil {
		return nil, err
	}
	if hello.Protocol != api.Protocol {
		daemon.Close()
		return nil, fmt.Errorf("the running daemon (pid %d) is durafs %s with protocol %d, and this command needs protocol %d: run 'durafs stop', and try again",
			hello.PID, hello.Version, hello.Protocol, api.Protocol)
	}
	return daemon, nil
}

// ErrNotRunning means that the home has no daemon.
var ErrNotRunning = errors.New("no daemon is running")

// Stop ends the home's daemon, of whatever version, and returns once it has
// exited. It reports whether there was one, or the mounts of one, to end. It has
// exited after api.CodeUnpushed too.
func Stop(ctx context.Context, h home.Dir, force bool, warn func(string)) (stopped bool, conflicts []api.SyncConflict, err error) {
	daemon, hello, err := reach(ctx, h, func() error {
		if !records.Of(h).HasUnserved() {
			return ErrNotRunning
		}
		// A daemon died here, and it takes another to clear up after it.
		return spawn(ctx, h, warn)
	})
	if errors.Is(err, ErrNotRunning) {
		return false, nil, nil
	} else if err != nil {
		return false, nil, err
	}
	defer daemon.Close()
	admin.Of(daemon).WarnOfIgnored(ctx, "", warn)
	if conflicts, err = admin.Of(daemon).Stop(ctx, force); err != nil && api.CodeOf(err) != api.CodeUnpushed {
		return false, nil, err
	}
	return true, conflicts, errors.Join(err, poll(ctx, h, func(ctx context.Context) (bool, error) {
		if next, err := greet(ctx, daemon); err == nil && next.PID != hello.PID {
			return true, nil
		}
		running, err := h.Running()
		return !running, err
	}))
}

// reach waits for a daemon to answer, and calls start when there is none.
func reach(ctx context.Context, h home.Dir, start func() error) (*client.Client, api.Hello, error) {
	daemon := admin.NewClient(h.Dial)
	admin.Conn(daemon).GiveUpIf(func() error { return suspension(h) })
	var hello api.Hello
	began, starts := time.Now(), 0
	try := func(ctx context.Context) (bool, error) {
		var err error
		if hello, err = greet(ctx, daemon); err == nil {
			return true, nil
		}
		daemon.Close()
		lock, err := h.TryStartLock()
		if lock == nil {
			return false, err
		}
		defer func() { _ = lock.Close() }()
		switch running, err := h.Running(); {
		case err != nil:
			return false, err
		case !running:
			starts++
			return starts == 1, start()
		case time.Since(began) >= helloWait:
			return false, freeStuckDaemon(h)
		}
		return false, nil // it is on its way in or out
	}
	err := poll(ctx, h, try)
	if err == nil && starts == 1 {
		err = poll(ctx, h, try) // the wait begins again, since a start may have to upgrade a workspace
	}
	return daemon, hello, err
}

// greet gives up soon, since a daemon that is stuck still has its socket.
func greet(ctx context.Context, daemon *client.Client) (api.Hello, error) {
	ctx, cancel := context.WithTimeout(ctx, helloWait)
	defer cancel()
	return admin.Of(daemon).Hello(ctx)
}

func poll(ctx context.Context, h home.Dir, try func(context.Context) (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerWait,
		fmt.Errorf("the daemon for %s has not responded in %v: see %s, and end its process if it is stuck", h, answerWait, h.Log()))
	defer cancel()
	for began := time.Now(); ; {
		if done, err := try(ctx); done || err != nil {
			return err
		}
		if time.Since(began) >= helloWait {
			if err := suspension(h); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollEvery):
		}
	}
}
