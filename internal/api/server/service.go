package server

import (
	"context"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
	"github.com/durafs/durafs/internal/review"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

// Service is all that the routes ask of the daemon. Each route uses only the areas that it needs.
// Paths of the host are absolute.
type Service interface {
	Process
	Workspaces
	Mounts
	Exports
	Mirrors
	Runs
	Lifecycles
	Projects
	Sharing
	Events
	Tenants
	Archives
	Buckets
}

// Process is the daemon as a whole.
type Process interface {
	Hello() (api.Hello, error)
	Status() api.Status
	// Stop unmounts and closes everything, and returns before the process
	// exits. If it fails, the daemon goes on, except after CodeUnpushed.
	Stop(ctx context.Context, force bool) ([]api.SyncConflict, error)
}

// Opener opens workspaces.
type Opener interface {
	// Open keeps a workspace open until the result is released.
	Open(ctx context.Context, ref api.Ref, create bool) (Hold, error)
}

// Workspaces finds, opens and deletes workspaces.
type Workspaces interface {
	Opener
	List(ctx context.Context) ([]api.Summary, error)
	// Locate says where a workspace is, or would be, without opening it.
	Locate(ref api.Ref) (api.Summary, error)
	Describe(ctx context.Context, ref api.Ref) (api.WorkspaceStatus, error)
	// Visit keeps a workspace open while use runs, but gives way to a delete or a
	// stop, which end use's context.
	Visit(ctx context.Context, ref api.Ref, use func(context.Context, Visit) error) error
	Delete(ctx context.Context, ref api.Ref) error
	Backup(ctx context.Context, ref api.Ref, path string) (api.Backup, error)
}

// Mounts mounts trees on the folders of the host.
type Mounts interface {
	Mount(ctx context.Context, m api.Mount) (api.Mount, error)
	Unmount(ctx context.Context, dir string, force bool) ([]api.SyncConflict, error)
	// AwaitUnmount returns once nothing of the daemon's is mounted at dir.
	AwaitUnmount(ctx context.Context, dir string) error
}

// Exports serves trees over NFS.
type Exports interface {
	Export(ctx context.Context, spec api.ExportSpec) (api.Export, error)
	Unexport(ctx context.Context, ws string, force bool) error
}

// Mirrors keeps folders of the host in step with their authorities.
type Mirrors interface {
	Mirror(ctx context.Context, r api.MirrorRequest) (api.Mirror, error)
	// Mirrors lists all mirrors; or, unless dir is empty, the one at dir.
	Mirrors(ctx context.Context, dir string) ([]api.Mirror, error)
	SyncMirror(ctx context.Context, path string) (api.Synced, error)
}

// Runs runs code on trees.
type Runs interface {
	// Config reads the config file as it is now.
	Config() (runner.Config, error)
	Confinement(spec runner.Spec) (runner.Confinement, error)
	// Exec starts a run, which keeps its workspace open.
	Exec(ctx context.Context, ref api.Ref, create bool, config runner.Config, r runner.Request) (*runner.Run, error)
	Runs(ctx context.Context, ref api.Ref) ([]runner.Record, error)
	FindRun(ctx context.Context, ref api.Ref, id int64) (*runner.Run, error)
	// Offer returns what takes a sandbox's connection.
	Offer(ref api.Ref, backend string, allowed func(runner.Spec) error) (take func(*websocket.Conn), err error)
}

// Projects keeps workspaces in step with folders of the host. No token reaches one.
type Projects interface {
	IsProject(name string) bool
	// RunInProject returns when the run has ended, which it does with ctx at the latest.
	RunInProject(ctx context.Context, r api.ProjectRun, tell func(api.ProjectEvent)) error
	// RefreshProject makes the main branch hold what the folder does now.
	RefreshProject(ctx context.Context, ws *vfscore.Workspace) error
	// GuardProject says what an apply would not write to the folder. It changes nothing.
	GuardProject(ctx context.Context, ws *vfscore.Workspace) (*review.Guard, error)
	// ChangeProject refreshes, lets change work on the main branch, and writes that to the folder.
	ChangeProject(ctx context.Context, ws *vfscore.Workspace, change func(*review.Guard) (changed bool, err error)) (beside []rawtext.String, err error)
}

// areas is a Service, taken apart so that each area can be narrowed to a token.
type areas struct {
	process    Process
	workspaces Workspaces
	lifecycles Lifecycles
	mounts     Mounts
	exports    Exports
	mirrors    Mirrors
	runs       Runs
	events     Events
	buckets    Buckets
	projects   Projects // nil for a token
	tenants    Tenants
	archives   Archives
}

func areasOf(s Service) areas {
	return areas{process: s, workspaces: s, mounts: s, exports: s, mirrors: s, runs: s, buckets: s, lifecycles: s, events: s, projects: s, tenants: s, archives: s}
}

// Visit is a tree, as those who follow its changes need it.
type Visit struct {
	Workspace *vfscore.Workspace
	Tree      *vfscore.Tree
	Authority sync.Transport
}

// Hold is the use of an open workspace.
type Hold struct {
	Workspace *vfscore.Workspace
	Ref       api.Ref
	Tree      *vfscore.Tree // that Ref selects
	View      *billyfs.FS   // of that tree
	Release   func()
	// Abandon is Release for a request that has failed. If that request made the workspace,
	// and no other user has been there but to fail too, the workspace is removed.
	Abandon func()
	// Folder is that of the project whose workspace it is, if any. The Tree of its main branch is then read-only.
	Folder string
	// Replica is the same workspace, if it is replicated.
	Replica *replica.Workspace
}
