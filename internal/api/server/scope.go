package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

// scope is the daemon as one token sees it during one call: only its workspaces, by name, and
// nothing of the host. No area of it embeds the daemon's, so that a new method must be decided on.
type scope struct {
	token tokens.Token
	all   areas
	named map[api.Ref]bool // what the call has been allowed
	meter *tokens.Meter
	// written is the tree whose files the route changes, if it does.
	written api.Ref
}

func (s *scope) areas() areas {
	return areas{
		process: scopedProcess{s}, workspaces: scopedWorkspaces{s}, runs: scopedRuns{s}, lifecycles: scopedLifecycles{s},
		mounts: noHost{}, exports: noHost{}, mirrors: noHost{}, buckets: scopedBuckets{s}, events: s.all.events, tenants: s.all.tenants, archives: s.all.archives,
	}
}

func (s *scope) allow(ref api.Ref) error {
	if err := s.token.MayOpen(s.own(ref)); err != nil {
		return err
	}
	if s.all.projects.IsProject(ref.Name) {
		return tokens.ErrHostOnly()
	}
	s.named[ref] = true
	return nil
}

// mayCreate says whether a call that would make a workspace by using it may do so.
func (s *scope) mayCreate(ref api.Ref) bool { return s.token.MayCreate(ref) == nil }

// notCreated explains why such a call has found no workspace.
func (s *scope) notCreated(ref api.Ref, create bool, err error) error {
	if create && codeOf(err) == api.CodeNoWorkspace && !s.mayCreate(ref) {
		return api.Errorf(api.CodeNoWorkspace, "there is no workspace %s, and it takes a token with the scope admin to make one", ref.Name)
	}
	return err
}

func withoutHost(ws api.Summary) api.Summary {
	ws.Failure = hideFolderOf(string(ws.Path), ws.Failure)
	ws.Outdated = hideFolderOf(string(ws.Path), ws.Outdated)
	ws.Replica.Failure = hideFolderOf(string(ws.Path), ws.Replica.Failure)
	ws.Path, ws.Mounts = "", []rawtext.String{}
	return ws
}

func (s *scope) visible(all []api.Summary) []api.Summary {
	list := []api.Summary{}
	for _, ws := range all {
		if ref, err := api.ParseRef(string(ws.Name)); err == nil && s.allow(ref) == nil {
			list = append(list, withoutHost(ws))
		}
	}
	return list
}

// scopedProcess says nothing of the host, and cannot be stopped.
type scopedProcess struct{ *scope }

func (s scopedProcess) Hello() (api.Hello, error) { return s.all.process.Hello() }

func (s scopedProcess) Status() api.Status {
	all := s.all.process.Status()
	return api.Status{Hello: all.Hello, Runs: all.Runs, Started: all.Started, Open: s.visible(all.Open), Mounts: []api.Mount{}, Exports: []api.Export{}}
}

func (scopedProcess) Stop(context.Context, bool) ([]api.SyncConflict, error) {
	return nil, tokens.ErrHostOnly()
}

// scopedWorkspaces has only the workspaces that a token covers.
type scopedWorkspaces struct{ *scope }

func (s scopedWorkspaces) List(ctx context.Context) ([]api.Summary, error) {
	all, err := s.all.workspaces.List(ctx)
	return s.visible(all), err
}

func (s scopedWorkspaces) Locate(ref api.Ref) (api.Summary, error) {
	if err := s.allow(ref); err != nil {
		return api.Summary{}, err
	}
	ws, err := s.all.workspaces.Locate(ref)
	return withoutHost(ws), err
}

func (s scopedWorkspaces) Describe(ctx context.Context, ref api.Ref) (api.WorkspaceStatus, error) {
	if err := s.allow(ref); err != nil {
		return api.WorkspaceStatus{}, err
	}
	status, err := s.all.workspaces.Describe(ctx, ref)
	status.Summary = withoutHost(status.Summary)
	return status, err
}

func (s scopedWorkspaces) Open(ctx context.Context, ref api.Ref, create bool) (Hold, error) {
	if err := s.allow(ref); err != nil {
		return Hold{}, err
	}
	hold, err := s.all.workspaces.Open(ctx, s.own(ref), create && s.mayCreate(ref))
	if err != nil {
		return Hold{}, s.notCreated(ref, create, err)
	}
	return s.inFolder(hold, ref == s.written)
}

func (s scopedWorkspaces) Visit(ctx context.Context, ref api.Ref, use func(context.Context, Visit) error) error {
	if err := s.allow(ref); err != nil {
		return err
	}
	return s.all.workspaces.Visit(ctx, s.own(ref), func(ctx context.Context, v Visit) error {
		v, err := s.inBranch(v)
		if err != nil {
			return err
		}
		return use(ctx, v)
	})
}

func (s scopedWorkspaces) Delete(ctx context.Context, ref api.Ref) error {
	if err := cmp.Or(s.allow(ref), s.token.MayDelete(s.own(ref), 0)); err != nil {
		return err
	}
	return withoutUsers(ref, s.all.workspaces.Delete(ctx, s.own(ref)))
}

func (scopedWorkspaces) Backup(context.Context, api.Ref, string) (api.Backup, error) {
	return api.Backup{}, tokens.ErrHostOnly()
}

// scopedRuns has only the runs of those workspaces. The routes check the backend.
type scopedRuns struct{ *scope }

func (s scopedRuns) Config() (runner.Config, error) {
	config, err := s.all.runs.Config()
	if err != nil {
		return config, api.Errorf(api.CodeFailed, "the server's config file has a fault: run 'durafs backends' there")
	}
	return config, nil
}

func (s scopedRuns) Confinement(spec runner.Spec) (runner.Confinement, error) {
	return s.all.runs.Confinement(spec)
}

func (s scopedRuns) Exec(ctx context.Context, ref api.Ref, create bool, config runner.Config, r runner.Request) (*runner.Run, error) {
	if err := s.allow(ref); err != nil {
		return nil, err
	}
	var run *runner.Run
	err := s.meter.Run(s.token, func() (_ <-chan struct{}, err error) {
		if run, err = s.all.runs.Exec(ctx, s.own(ref), create && s.mayCreate(ref), config, r); err != nil {
			return nil, s.notCreated(ref, create, err)
		}
		return run.Done(), nil
	})
	return run, err
}

func (s scopedRuns) Runs(ctx context.Context, ref api.Ref) ([]runner.Record, error) {
	if err := s.allow(ref); err != nil {
		return nil, err
	}
	all, err := s.all.runs.Runs(ctx, s.own(ref))
	return slices.DeleteFunc(all, s.hidesRun), err
}

func (s scopedRuns) FindRun(ctx context.Context, ref api.Ref, id int64) (*runner.Run, error) {
	if err := s.allow(ref); err != nil {
		return nil, err
	}
	run, err := s.all.runs.FindRun(ctx, s.own(ref), id)
	if err == nil && s.hidesRun(run.Record()) {
		run.Release()
		return nil, api.Missing("run", "there is no run %d on the branch %s: 'durafs runs' lists them", id, s.token.Branch)
	}
	return run, err
}

func (s scopedRuns) Offer(ref api.Ref, backend string, allowed func(runner.Spec) error) (func(*websocket.Conn), error) {
	if err := s.allow(ref); err != nil {
		return nil, err
	}
	return s.all.runs.Offer(s.own(ref), backend, allowed)
}

// noHost stands for the areas that act on the host. Their routes refuse a token before they get here.
type noHost struct{}

func (noHost) Mirrors(context.Context, string) ([]api.Mirror, error) { return []api.Mirror{}, nil }

func (noHost) Mount(context.Context, api.Mount) (api.Mount, error) {
	return api.Mount{}, tokens.ErrHostOnly()
}
func (noHost) Unmount(context.Context, string, bool) ([]api.SyncConflict, error) {
	return nil, tokens.ErrHostOnly()
}
func (noHost) AwaitUnmount(context.Context, string) error { return tokens.ErrHostOnly() }
func (noHost) Export(context.Context, api.ExportSpec) (api.Export, error) {
	return api.Export{}, tokens.ErrHostOnly()
}
func (noHost) Unexport(context.Context, string, bool) error { return tokens.ErrHostOnly() }
func (noHost) Mirror(context.Context, api.MirrorRequest) (api.Mirror, error) {
	return api.Mirror{}, tokens.ErrHostOnly()
}
func (noHost) SyncMirror(context.Context, string) (api.Synced, error) {
	return api.Synced{}, tokens.ErrHostOnly()
}
