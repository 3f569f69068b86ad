package daemon

import (
	"context"
	"errors"
	"time"
)

// readsWait is how long a daemon that is to make way waits for commands that only read, since some never end.
const readsWait = 5 * time.Second

// makeWay ends a daemon that a command started, if "durafs serve" is waiting and no work would be cut off.
// It unmounts nothing and ends no mirror: the next daemon takes those up from their records, as after a
// crash, and meanwhile no program can write to the bare folder of a mount.
func (p *process) makeWay(ctx context.Context) {
	if !p.home.HasSuccessor() {
		p.wantedSince = time.Time{}
		return
	}
	if p.wantedSince.IsZero() {
		p.wantedSince = time.Now()
	}
	if p.isAtWork() || !p.stopping.TryAcquire(1) {
		return
	}
	defer p.stopping.Release(1)
	if p.hasStopped() {
		return
	}
	if err := p.refuseAll(ctx); err != nil {
		p.runs.Refuse(false)
		p.mirrors.Refuse(false)
		p.workspaces.Refuse(false)
		return
	}
	p.log.Info("stopping", "reason", "durafs serve takes over")
	for {
		// What the bucket lacks, the next daemon sends.
		_, err := p.workspaces.CloseAll(ctx, true)
		if err == nil {
			break
		}
		p.log.Error("cannot stop", "error", unsaved(err))
		time.Sleep(time.Second)
	}
	close(p.stopped)
}

func (p *process) isAtWork() bool {
	reading := p.socket.reads.Load() > 0 && time.Since(p.wantedSince) < readsWait
	return reading || p.socket.changes.Load() > 0 || p.runs.Count() > 0
}

// refuseAll turns new work away, and fails if some has begun meanwhile or is not on disk.
func (p *process) refuseAll(ctx context.Context) error {
	p.runs.Refuse(true)
	if err := p.runs.EndAll(ctx, false); err != nil {
		return err
	}
	p.mirrors.Refuse(true)
	p.workspaces.Refuse(true)
	if p.socket.changes.Load() > 0 {
		return errors.New("a command is under way")
	}
	return p.workspaces.SyncAll(ctx)
}
