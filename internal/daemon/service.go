package daemon

import (
	"context"
	"os"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/server"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/vfscore"
)

// The methods here pass the API's calls to the parts. Their contracts are those of these interfaces.
var (
	_ server.Service = (*daemon)(nil)
	_ server.Fleet   = (*daemon)(nil)
)

func (d *daemon) Hello() (api.Hello, error) { return d.hello(), d.workspaces.Refusal() }

func (d *daemon) hello() api.Hello {
	return api.Hello{PID: os.Getpid(), Protocol: api.Protocol, Version: d.opts.Version}
}

func (d *daemon) Status() api.Status {
	socket, _ := d.home.SocketPath() // it has just been dialled
	status := api.Status{
		Hello: d.hello(), Home: rawtext.String(d.home), Socket: rawtext.String(socket), Started: d.started.UTC(),
		Runs: d.runs.Count(), Open: d.workspaces.ListOpen(), Replica: d.workspaces.DescribeBucket(),
		Mounts: d.mounts.List(), Exports: d.mounts.ListExports(), Stranded: d.mounts.ListStranded(),
	}
	for i := range status.Open {
		d.addMounts(&status.Open[i])
	}
	if d.opts.Background {
		status.Log = rawtext.String(d.home.Log())
	}
	return status
}

func (d *daemon) addMounts(ws *api.Summary) { ws.Mounts = d.mounts.DirsOf(string(ws.Path)) }

func (d *daemon) List(ctx context.Context) ([]api.Summary, error) {
	list, err := d.workspaces.List(ctx)
	for i := range list {
		d.addMounts(&list[i])
	}
	return list, err
}

func (d *daemon) Locate(ref api.Ref) (api.Summary, error) {
	summary, err := d.workspaces.Locate(ref)
	d.addMounts(&summary)
	return summary, err
}

func (d *daemon) Describe(ctx context.Context, ref api.Ref) (api.WorkspaceStatus, error) {
	status, err := d.workspaces.Describe(ctx, ref)
	d.addMounts(&status.Summary)
	return status, err
}

func (d *daemon) Open(ctx context.Context, ref api.Ref, create bool) (workspaces.Hold, error) {
	return d.workspaces.Open(ctx, ref, create)
}

func (d *daemon) Visit(ctx context.Context, ref api.Ref, use func(context.Context, workspaces.Visit) error) error {
	return d.workspaces.Visit(ctx, ref, use)
}

func (d *daemon) IsProject(name string) bool { return d.home.ProjectOf(name).Name != "" }

func (d *daemon) RefreshProject(ctx context.Context, ws *vfscore.Workspace) error {
	return d.projects.Refresh(ctx, ws, nil)
}

func (d *daemon) GuardProject(ctx context.Context, ws *vfscore.Workspace) (*review.Guard, error) {
	return d.projects.Guard(ctx, ws)
}

func (d *daemon) ChangeProject(ctx context.Context, ws *vfscore.Workspace, change func(*review.Guard) (bool, error)) ([]rawtext.String, error) {
	return d.projects.Change(ctx, ws, change)
}

func (d *daemon) Backup(ctx context.Context, ref api.Ref, path string) (api.Backup, error) {
	return d.workspaces.Backup(ctx, ref, path)
}

func (d *daemon) Mount(ctx context.Context, spec api.Mount) (api.Mount, error) {
	return d.mounts.Mount(ctx, spec)
}

func (d *daemon) Unmount(ctx context.Context, dir string, force bool) ([]api.SyncConflict, error) {
	return d.mirrors.Unmount(ctx, dir, force)
}

func (d *daemon) AwaitUnmount(ctx context.Context, dir string) error {
	return d.mirrors.AwaitUnmount(ctx, dir)
}

func (d *daemon) Export(ctx context.Context, spec api.ExportSpec) (api.Export, error) {
	return d.mounts.Export(ctx, spec)
}

func (d *daemon) Unexport(ctx context.Context, ws string, force bool) error {
	return d.mounts.Unexport(ctx, ws, force)
}

func (d *daemon) Mirror(ctx context.Context, r api.MirrorRequest) (api.Mirror, error) {
	return d.mirrors.Start(ctx, r, d.runs)
}

func (d *daemon) Mirrors(ctx context.Context, dir string) ([]api.Mirror, error) {
	return d.mirrors.List(ctx, dir)
}

func (d *daemon) SyncMirror(ctx context.Context, path string) (api.Synced, error) {
	return d.mirrors.Sync(ctx, path)
}

func (d *daemon) Config() (runner.Config, error) { return runner.LoadConfig(d.home.Config()) }

func (d *daemon) Confinement(spec runner.Spec) (runner.Confinement, error) {
	return d.runs.Confinement(spec)
}

func (d *daemon) Exec(ctx context.Context, ref api.Ref, create bool, config runner.Config, r runner.Request) (*runner.Run, error) {
	return d.runs.Start(ctx, ref, create, config, r)
}

func (d *daemon) Runs(ctx context.Context, ref api.Ref) ([]runner.Record, error) {
	return d.runs.List(ctx, ref)
}

func (d *daemon) FindRun(ctx context.Context, ref api.Ref, id int64) (*runner.Run, error) {
	return d.runs.Find(ctx, ref, id)
}

func (d *daemon) Offer(ref api.Ref, backend string, allowed func(runner.Spec) error) (func(*websocket.Conn), error) {
	return d.runs.TakeOffer(ref, backend, allowed)
}

func (d *daemon) ForgetOwner(name string) { d.workspaces.ForgetOwner(name) }

func (d *daemon) OwnerOf(ctx context.Context, ref api.Ref) (owner replica.Owner, open bool) {
	return d.workspaces.OwnerOf(ctx, ref)
}

// FleetToken is empty unless the daemon listens, since its DURAFS_TOKEN may then be some other server's.
func (d *daemon) FleetToken() string {
	if d.opts.Remote.Listen == "" {
		return ""
	}
	return d.opts.Remote.Token
}

func (d *daemon) ServesTLS() bool { return d.opts.Remote.CertFile != "" }
