package mounts

import (
	"context"
	"fmt"
	"os"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/daemon/records"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/nfsd"
)

// Server is what the table needs of any kind of mount.
type Server interface {
	// Unmount fails if the mount is in use.
	Unmount() error
	// Detach takes the mount out of the tree, and serves its open files on.
	Detach() error
	// Done is closed when the mount has ended, by whatever means.
	Done() <-chan struct{}
}

// Mount is a tree that is shown in a folder.
type Mount struct {
	spec    api.Mount // with real paths
	server  Server
	hold    workspaces.Hold
	unplace func()        // takes it out of the places.Map
	gone    chan struct{} // closed when it has left the table
	strays  *strays       // nil unless it came back on a bare folder; guarded by its folder's lock
}

// Tree returns the key of the tree that it shows.
func (m *Mount) Tree() rawtext.String { return m.spec.Workspace }

// Gone is closed when its folder has stopped leading to the tree.
func (m *Mount) Gone() <-chan struct{} { return m.gone }

// Done is closed when nothing can change the tree through it. For a detached mount, that is after Gone.
func (m *Mount) Done() <-chan struct{} { return m.server.Done() }

// Release gives up its hold on the workspace, without waiting for Done.
func (m *Mount) Release() { m.hold.Release() }

func (m *Mount) dir() string { return string(m.spec.Dir) }

func (m *Mount) describe() api.Mount {
	spec := m.spec
	if nfs, ok := m.server.(*nfsMount); ok {
		export := nfs.server.Export()
		spec.Unguarded, spec.Socket = export.Unguarded, rawtext.String(export.Socket)
	}
	return spec
}

// Mount mounts a tree, and makes its workspace if that is missing. Asking for a mount
// that is already in place succeeds, so that a script can be run again after a crash.
func (t *Table) Mount(ctx context.Context, spec api.Mount) (api.Mount, error) {
	ref, spec, err := t.completeSpec(spec)
	if err != nil {
		return api.Mount{}, err
	}
	leave, err := t.workspaces.Enter(ctx, workspaces.RefOf(spec.Workspace).Path)
	if err != nil {
		return api.Mount{}, err
	}
	defer leave()
	dir := string(spec.Dir)
	if s := t.strandedAt(dir); s != nil && s.mount != nil && s.mount.Mount == spec {
		if err := t.retry(ctx, s); err != nil {
			return api.Mount{}, err
		}
	}

	// The folder is checked first, so that a mount which is refused makes no workspace.
	var m *Mount
	var made bool
	err = t.atFolder(ctx, dir, func() (err error) {
		m, made, err = t.makeWayFor(spec)
		return err
	})
	if m == nil && err == nil {
		m, err = t.openAndAttach(ctx, ref, spec)
	}
	if err != nil {
		if made {
			t.removeUnused(context.WithoutCancel(ctx), dir)
		}
		return api.Mount{}, err
	}
	return m.describe(), nil
}

// removeUnused takes back a folder that was made for a mount, unless something else has come there.
func (t *Table) removeUnused(ctx context.Context, dir string) {
	_ = t.atFolder(ctx, dir, func() error {
		if t.host.MirrorHolding(dir) != "" {
			return nil
		}
		return os.Remove(dir)
	})
}

// openAndAttach opens before it locks the folder, since that can take a restore from the bucket.
func (t *Table) openAndAttach(ctx context.Context, ref api.Ref, spec api.Mount) (m *Mount, _ error) {
	hold, err := t.workspaces.Open(ctx, ref, !spec.ReadOnly)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	err = t.atFolder(ctx, string(spec.Dir), func() (err error) {
		if m, _, err = t.makeWayFor(spec); m == nil && err == nil {
			m, err = t.attach(ctx, ref, records.Mount{Mount: spec})
		}
		return err
	})
	if err != nil {
		hold.Abandon()
	}
	return m, err
}

// makeWayFor returns the mount if it is in place. Otherwise it leaves an empty folder
// for it, and says whether it made that. The caller has locked the folder.
func (t *Table) makeWayFor(spec api.Mount) (inPlace *Mount, made bool, err error) {
	dir := string(spec.Dir)
	if err := t.workspaces.Refusal(); err != nil {
		return nil, false, err
	}
	if mirror := t.host.MirrorHolding(dir); mirror != "" {
		return nil, false, places.OverlapsMirror(dir, mirror)
	}
	if t.strandedAt(dir) != nil {
		return nil, false, api.Errorf(api.CodeBusy, "another mount at %s is waiting to come back, as 'durafs status' says: unmount it first", dir)
	}
	if m := t.At(dir); m != nil && !t.reap(m) {
		if m.spec == spec {
			return m, false, nil
		}
		how := ""
		if m.spec.Workspace == spec.Workspace {
			how = ", with other options"
		}
		return nil, false, api.Errorf(api.CodeBusy, "workspace %s is mounted at %s already%s: unmount it first", t.home.Shorten(m.spec.Workspace), dir, how)
	}
	if m := t.Holding(dir); m != nil { // it has been mounted since the request came
		return nil, false, places.InsideMount(dir, m.dir())
	}
	made, err = t.PrepareFolder(dir)
	return nil, made, err
}

// completeSpec turns a request into real paths and a way to mount.
func (t *Table) completeSpec(spec api.Mount) (api.Ref, api.Mount, error) {
	ref, err := api.ParseRef(string(spec.Workspace))
	if err != nil {
		return ref, spec, err
	}
	path, err := t.workspaces.FileOf(ref)
	if err != nil {
		return ref, spec, err
	}
	dir, err := t.Resolve(string(spec.Dir))
	switch {
	case err != nil:
		return ref, spec, err
	case places.Within(path, dir):
		return ref, spec, api.Errorf(api.CodeInvalid, "a mount at %s would cover its own workspace file: choose another folder", dir)
	case places.Within(dir, t.home.State()):
		return ref, spec, api.Errorf(api.CodeInvalid, "%s is the daemon's own: choose another folder", dir)
	}
	spec.Workspace, spec.Dir = workspaces.Key(path, ref.Tree), rawtext.String(dir)
	spec.ReadOnly = spec.ReadOnly || ref.Tree.Snapshot != ""
	spec.Via, err = t.ChooseWay(spec.Via)
	spec.Async, spec.Unguarded, spec.Socket = spec.Async && spec.Via == api.ViaNFS, false, ""
	return ref, spec, err
}

// ChooseWay returns api.ViaFUSE or api.ViaNFS for the way that was asked for, or says why the host cannot mount so.
func (t *Table) ChooseWay(via string) (string, error) {
	switch via {
	case api.ViaFUSE:
		return via, t.fuse.Available()
	case api.ViaNFS:
		if err := nfsd.Available(); err != nil {
			return "", fmt.Errorf("cannot mount over NFS: %w; use --via fuse, or export with 'durafs nfs' for root or another machine to mount", err)
		}
		return via, nil
	case "", api.ViaAuto:
		fuseErr := t.fuse.Available()
		if fuseErr == nil {
			return api.ViaFUSE, nil
		}
		if err := nfsd.Available(); err != nil {
			return "", fmt.Errorf("cannot mount with FUSE (%w) or over NFS (%w): put either right; 'durafs fs', 'import' and 'export' need no mount", fuseErr, err)
		}
		return api.ViaNFS, nil
	default:
		return "", api.Errorf(api.CodeInvalid, "cannot mount via %q: choose %s, %s or %s", via, api.ViaAuto, api.ViaFUSE, api.ViaNFS)
	}
}

// Attach mounts a mirror's store, which the caller holds open, on the mirror's empty folder.
func (t *Table) Attach(ctx context.Context, record records.Mount) (m *Mount, err error) {
	err = t.atFolder(ctx, string(record.Dir), func() (err error) {
		m, err = t.attach(ctx, workspaces.RefOf(record.Workspace), record)
		return err
	})
	return m, err
}

// attach makes a new mount. The caller has locked the folder, and holds the workspace open.
func (t *Table) attach(ctx context.Context, ref api.Ref, record records.Mount) (*Mount, error) {
	dir := string(record.Dir)
	if err := t.serveMount(ctx, ref, record); err != nil {
		t.records.DropMount(dir)
		return nil, err
	}
	return t.At(dir), nil
}

// serveMount is attach, but leaves the record if it fails.
func (t *Table) serveMount(ctx context.Context, ref api.Ref, record records.Mount) error {
	// A stop refuses this hold, or else waits for the folder's lock and finds the mount.
	hold, err := t.workspaces.Open(ctx, ref, false)
	if err != nil {
		return err
	}
	m := &Mount{spec: record.Mount, hold: hold, gone: make(chan struct{})}
	view := viewOf(hold, record.ReadOnly)
	if record.Via == api.ViaNFS {
		m.server, err = t.mountNFS(ctx, view, record)
	} else {
		m.server, err = t.mountFUSE(view, record)
	}
	if err != nil {
		hold.Abandon()
		return err
	}
	t.add(m)
	t.log.Info("mounted", "workspace", string(record.Workspace), "dir", m.dir(), "via", record.Via)
	go t.clearUpAfter(m)
	return nil
}

// keepRecord comes before the mount, so that no crash leaves one without it.
// But a full disk must not forbid the mount through which room could be made.
func (t *Table) keepRecord(record records.Mount) {
	if err := t.records.SaveMount(record); err != nil {
		t.log.Warn("this mount will not come back by itself after a crash", "dir", string(record.Dir), "error", err)
	}
}

// viewOf returns the held tree, as a mount or an export shows it.
func viewOf(hold workspaces.Hold, readOnly bool) *billyfs.FS {
	return billyfs.New(hold.Tree, billyfs.Options{ReadOnly: readOnly})
}
