package launch

import (
	"context"
	"errors"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/records"
)

// ErrCrashed means that no daemon is running, though there is something for one to serve.
var ErrCrashed = errors.New("it has died, and its mounts, exports and mirrors wait for the next one")

const observeWait = 10 * time.Second

// Observe asks the home's daemon for its status, and never starts one. With an error,
// the status has as much as is known of the process.
func Observe(ctx context.Context, h home.Dir) (status api.Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, observeWait)
	defer cancel()
	daemon := admin.NewClient(h.Dial)
	defer daemon.Close()
	err = poll(ctx, h, func(ctx context.Context) (bool, error) {
		if hello, err := greet(ctx, daemon); err == nil {
			status.Hello = hello
			return true, nil
		}
		status.PID = h.LastPID()
		return false, absence(h)
	})
	if err != nil {
		return status, err
	}
	full, err := daemon.Status(ctx)
	full.Hello = status.Hello
	return full, err
}

// absence is nil if a daemon is alive, or on its way in or out.
func absence(h home.Dir) error {
	lock, err := h.TryStartLock()
	if lock == nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if running, err := h.Running(); running || err != nil {
		return err
	}
	if records.Of(h).HasUnserved() {
		return ErrCrashed
	}
	return ErrNotRunning
}
