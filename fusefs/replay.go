//go:build linux

package fusefs

import (
	"crypto/rand"
	"errors"
	"os"
	"sync/atomic"
	"time"
)

const (
	// The announcer ends when there has been nothing to replay for idleAfter.
	idleAfter = 30 * time.Second
	// One that has failed is not started again for retryAfter.
	retryAfter = time.Second
)

// replayer raises inotify events for the changes that were made by other means. The kernel raises them only
// for calls on the mount, so it has the announcer make such calls, one step at a time, which stage answers.
// A nil one does nothing.
type replayer struct {
	h        *handler
	backlog  *backlog
	command  []string
	audience audience

	turn    chan struct{} // has an item during a step, or a pause
	current atomic.Pointer[act]
	ghosts  atomic.Uint64 // counts them

	// The rest belongs to run.
	server    *Server
	mountedAt string
	announcer *announcer // nil unless it is running
	failure   error      // set once the announcer has failed, until the next batch
}

func newReplayer(h *handler, command []string) *replayer {
	return &replayer{h: h, backlog: newBacklog(), command: command, audience: audience{user: uint32(os.Geteuid())}, turn: make(chan struct{}, 1)}
}

// acting returns the step that is under way, or nil.
func (r *replayer) acting() *act {
	if r == nil {
		return nil
	}
	return r.current.Load()
}

// pause keeps the next step from starting. It gives up if the present one does not end in time.
func (r *replayer) pause(patience time.Duration) (resume func()) {
	if r == nil {
		return func() {}
	}
	limit := patience
	if a := r.acting(); a != nil {
		limit -= time.Since(a.began) // so a stuck step costs only one wait
	}
	select {
	case r.turn <- struct{}{}:
		return func() { <-r.turn }
	case <-time.After(limit):
		return func() {}
	}
}

// run replays until the mount has ended.
func (r *replayer) run(s *Server) {
	r.server, r.mountedAt = s, s.dir
	defer r.dismiss()
	for {
		var idle <-chan time.Time
		if r.announcer != nil {
			idle = time.After(idleAfter)
		}
		select {
		case <-s.done:
			return
		case <-idle:
			r.dismiss()
		case <-r.backlog.wake:
			r.backlog.awaitLull()
			r.replayBacklog()
		}
		if errors.Is(r.failure, errReadOnly) {
			r.h.log.Info("changes from elsewhere raise no inotify events on this mount", "reason", r.failure)
			r.backlog.close()
			return
		}
		if r.failure != nil {
			r.h.log.Warn("watchers may have missed changes from elsewhere", "error", r.failure)
			r.failure = nil
			s.ended(retryAfter)
		}
	}
}

func (r *replayer) replayBacklog() {
	notes := r.backlog.take(r.h.inodes.Root())
	r.h.notifier.Settle() // a watcher reads at once, and must find what is new
	b := newBatch(r, notes)
	for _, n := range notes {
		if b.abandoned || r.server.hasEnded() {
			return
		}
		b.replay(n)
	}
}

// perform has the announcer make one step.
func (r *replayer) perform(c cue, s step) outcome {
	result := r.performOnce(c, s)
	if result == notMounted {
		// A folder above the mount may have been renamed.
		if now := r.server.where(); now != r.mountedAt {
			r.mountedAt = now
			result = r.performOnce(c, s)
		}
	}
	if result == broken { // it may have been killed while it was idle
		r.failure = nil
		result = r.performOnce(c, s)
	}
	if result == readOnly {
		r.failure = errReadOnly
	}
	return result
}

func (r *replayer) performOnce(c cue, s step) outcome {
	if r.announcer == nil {
		if r.announcer, r.failure = startAnnouncer(r.command); r.failure != nil {
			return broken
		}
	}
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	a := &act{cue: c, call: s.Call, secret: rand.Text(), began: time.Now()}
	s.Mount, s.Minor, s.Secret, s.ReadOnly = r.mountedAt, uint32(r.server.minor), a.secret, r.h.inodes.ReadOnly()
	// There is no time limit: for as long as the announcer can make a call, that must be known for a replay.
	r.current.Store(a)
	defer r.current.Store(nil)
	result, err := r.announcer.ask(s)
	if err != nil {
		r.failure = err
		r.dismiss()
		return broken
	}
	if a.spared.Load() {
		return inUse
	}
	return result
}

func (r *replayer) dismiss() {
	if r.announcer != nil {
		r.announcer.stop()
		r.announcer = nil
	}
}
