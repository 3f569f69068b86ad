package mirrors

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/sync"
)

// Sync pushes and pulls once, for the mirror whose folder is or holds path.
func (t *Table) Sync(ctx context.Context, path string) (api.Synced, error) {
	path, _, err := t.host.Resolve(path)
	if err != nil {
		return api.Synced{}, err
	}
	if m := t.at(t.host.MirrorHolding(path)); m != nil {
		return m.sync(ctx)
	}
	return api.Synced{}, t.noMirror(path)
}

// sync pushes and pulls once.
func (m *mirror) sync(ctx context.Context) (api.Synced, error) {
	if err := m.life.Acquire(ctx, 1); err != nil {
		return api.Synced{}, err
	}
	defer m.life.Release(1)
	if m.hasEnded() {
		return api.Synced{}, m.table.noMirror(m.dir)
	}
	report, err := m.note(m.engine.Sync(ctx))
	if err != nil {
		return api.Synced{}, err
	}
	var left sync.Status
	if m.record.ReadOnly && m.record.Via == api.ViaDir {
		left, _ = m.engine.Status(ctx) // the round has done what it is for
	}
	return api.Synced{
		Pushed: report.Pushed, Pulled: report.Pulled, BytesSent: report.BytesSent, BytesReceived: report.BytesReceived,
		Conflicts: m.takeConflicts(), Unpushed: left.Pending,
	}, nil
}

func (t *Table) noMirror(dir string) error {
	if record, err := t.records.MirrorAt(dir); err == nil {
		return api.Missing("mirror", "the mirror of %s at %s has stopped: run 'durafs mirror' again to resume it", t.originOf(record.MirrorSpec), dir)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if t.mounts.Holding(dir) != nil {
		return api.Missing("mirror", "%s is in a mount, which writes to its workspace directly: only a mirror needs a sync", dir)
	}
	return api.Missing("mirror", "this daemon has no mirror at %s: 'durafs status' lists its mirrors", dir)
}

// Round syncs a mirror once, before or after a run.
type Round func(context.Context) (sync.Report, error)

// syncForRun is a round that no mode in a plain folder can stop. Otherwise one chmod
// would leave work unsaved, and refuse every later command, even the one to undo it.
func (m *mirror) syncForRun(ctx context.Context, engine *sync.Mirror) (sync.Report, error) {
	report, err := engine.Sync(ctx)
	if !errors.Is(err, syscall.EACCES) || m.spec().Via != api.ViaDir {
		return report, err
	}
	m.table.log.Warn("making a run's files readable by their owner", "dir", m.dir, "error", err)
	places.OpenUp(m.dir, 0o500, 0o400)
	return engine.Sync(ctx)
}

// note keeps a round's conflicts until someone takes them.
func (m *mirror) note(report sync.Report, err error) (sync.Report, error) {
	m.locked(func() { m.unreported = append(m.unreported, m.conflictsOf(report.Conflicts)...) })
	return report, err
}

func (m *mirror) takeConflicts() []api.SyncConflict {
	taken := []api.SyncConflict{}
	m.locked(func() { taken, m.unreported = append(taken, m.unreported...), nil })
	return taken
}

func (m *mirror) conflictsOf(found []sync.Conflict) (conflicts []api.SyncConflict) {
	for _, c := range found {
		conflicts = append(conflicts, api.SyncConflict{Dir: rawtext.String(m.dir), Path: rawtext.String(c.Path), Copy: rawtext.String(c.Copy)})
	}
	return conflicts
}

// LogConflicts is for those that no command is waiting to hear of.
func (t *Table) LogConflicts(conflicts []api.SyncConflict) {
	for _, c := range conflicts {
		t.log.Warn("conflict", "mirror", string(c.Dir), "detail", c.String())
	}
}
