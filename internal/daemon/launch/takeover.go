package launch

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/daemon/home"
)

// TakeOver is for a daemon in the foreground that is about to start. If a command has started the
// home's daemon, it waits for that to make way. No command starts another until done is called.
func TakeOver(ctx context.Context, h home.Dir, log *slog.Logger) (done func(), err error) {
	startLock, err := awaitLock(ctx, h, h.TryStartLock)
	if err != nil {
		return nil, err
	}
	done = func() { _ = startLock.Close() }
	rival, err := findRival(ctx, h)
	if inBackground := rival.Log != ""; err == nil && inBackground {
		log.Info("taking over from a daemon that a command started, once its runs and commands have ended", "pid", rival.PID, "runs", rival.Runs)
		err = displace(ctx, h, rival)
	}
	if err != nil {
		done()
		return nil, err
	}
	return done, nil
}

func awaitLock(ctx context.Context, h home.Dir, try func() (*os.File, error)) (lock *os.File, err error) {
	err = poll(ctx, h, func(context.Context) (done bool, err error) {
		lock, err = try()
		return lock != nil, err
	})
	return lock, err
}

// findRival returns the zero Status if no daemon is running.
func findRival(ctx context.Context, h home.Dir) (rival api.Status, err error) {
	daemon := admin.NewClient(h.Dial)
	defer daemon.Close()
	err = poll(ctx, h, func(ctx context.Context) (bool, error) {
		if running, err := h.Running(); !running {
			return true, err
		}
		ctx, cancel := context.WithTimeout(ctx, helloWait)
		defer cancel()
		status, silence := daemon.Status(ctx)
		if silence == nil {
			rival = status
		}
		return silence == nil, nil // if not, it is on its way in or out
	})
	return rival, err
}

// displace holds the lock that a daemon in the background watches for, until that daemon has exited.
func displace(ctx context.Context, h home.Dir, rival api.Status) error {
	var flushed time.Time
	flush := func() {
		for _, m := range rival.Mounts {
			if m.Via != api.ViaNFS { // whose client sends again what a server has not committed
				flushMount(string(m.Dir))
			}
		}
		flushed = time.Now()
	}
	flush()
	lock, err := awaitLock(ctx, h, h.TrySuccessorLock)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	err = poll(ctx, h, func(context.Context) (bool, error) {
		running, err := h.Running()
		if running && time.Since(flushed) > helloWait/10 {
			flush()
		}
		return !running, err
	})
	if err != nil {
		return fmt.Errorf("%w for %s, and has not made way: it has a run or a command under way, or is an older durafs; try again, or end it with 'durafs stop'", ErrRival, h)
	}
	return nil
}
