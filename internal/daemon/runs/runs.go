package runs

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"sync"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/events"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/internal/runner/native"
	"github.com/durafs/durafs/internal/runner/remote"
	"github.com/durafs/durafs/vfscore"
)

// Workspaces is what runs need of a workspaces.Registry.
type Workspaces interface {
	FileOf(ref api.Ref) (string, error)
	Enter(ctx context.Context, paths ...string) (leave func(), err error)
	Open(ctx context.Context, ref api.Ref, create bool) (workspaces.Hold, error)
	Refusal() error
	EventsOf(path string) events.Source
}

// Options is what runs are made with.
type Options struct {
	Home       home.Dir
	Workspaces Workspaces
	Mounts     Mounts
	Mirrors    Mirrors
	// Secrets are files outside the home that no native command may read.
	Secrets []string
	Logger  *slog.Logger
}

// Runs has a daemon's runs, and what they run with.
type Runs struct {
	home       home.Dir
	workspaces Workspaces
	runner     runner.Runner
	shell, js  *child.Pool
	native     *nativeBackend
	offers     *remote.Hub
	sites      *sites

	mu       sync.Mutex     // never held across I/O
	refusing bool           // guarded by mu
	starting sync.WaitGroup // added to under mu, and never while refusing
}

// New clears away the temporary files of the last daemon's runs. It comes before mounts are restored,
// since it drops the records of any that must not come back. The caller holds the home's run lock.
func New(opts Options) (*Runs, error) {
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	h := opts.Home
	// On a full disk these may fail, and runs then say so.
	_ = places.RemoveAll(h.Temp())
	_ = os.Mkdir(h.Temp(), 0o700)
	forMounts := &away{Away: h.AwayMounts(), home: h, parents: mountParents}
	forTemp := &away{Away: h.AwayTemp(), home: h, parents: tempParents}
	r := &Runs{
		home: h, workspaces: opts.Workspaces, offers: remote.NewHub(), sites: newSites(opts, forMounts),
		shell: child.NewPool(self, ChildCommand, runner.Shell), js: child.NewPool(self, ChildCommand, runner.JS),
	}
	r.native = &nativeBackend{
		home: h, secrets: opts.Secrets, sites: r.sites, away: forTemp, log: opts.Logger,
		sandbox: native.New(native.Options{Self: []string{self, ChildCommand, runner.Native}, Temp: nativeTemp(h)}),
	}
	forMounts.disown()
	forTemp.disown()
	r.ClearAway()
	r.runner.Temp, r.runner.Saved = h.Temp(), runner.SavedOutputs(h.SavedOutputs())
	r.runner.Saved.Prune()
	r.runner.Tell = func(on runner.Target, record runner.Record) {
		record.Changes = nil // thousands of events are kept in memory
		r.workspaces.EventsOf(on.Workspace.Path()).Ran(on.Ref, record)
	}
	r.runner.Backends = map[string]runner.Backend{
		runner.Shell: child.Backend{Pool: r.shell}, runner.JS: child.Backend{Pool: r.js},
		runner.Native: r.native, runner.RemoteKind: r.offers,
	}
	return r, nil
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // which outlasts an upgrade
	}
	return os.Executable()
}

// ClearSites ends the sites that have come back after a crash, once mounts and mirrors are restored.
func (r *Runs) ClearSites(ctx context.Context) { r.sites.clear(ctx) }

// Close ends the interpreters' idle processes, when no run is left.
func (r *Runs) Close() {
	r.shell.Close()
	r.js.Close()
}

// ClearAway removes the folders outside the home, when no run is left. The home must still be this daemon's.
func (r *Runs) ClearAway() {
	r.sites.away.clear()
	r.native.away.clear()
}

// Admits says whether a thread may act as root in the site at dir.
func (r *Runs) Admits(dir string, tid int) bool { return r.native.sandbox.Admits(dir, tid) }

// Count returns the number of runs under way.
func (r *Runs) Count() int { return r.runner.Count() }

// Confinement says whether a backend can run here, and under what.
func (r *Runs) Confinement(spec runner.Spec) (runner.Confinement, error) { return r.runner.Check(spec) }

// Start begins a run, which goes on by itself and holds its workspace open. The caller must Release it.
func (r *Runs) Start(ctx context.Context, ref api.Ref, create bool, config runner.Config, request runner.Request) (*runner.Run, error) {
	if err := r.runner.Validate(config, request); err != nil { // before it makes a workspace
		return nil, err
	}
	return r.startWith(ctx, ref, create, func(target runner.Target) (*runner.Run, error) { return r.runner.Start(config, target, request) })
}

func (r *Runs) startWith(ctx context.Context, ref api.Ref, create bool, start func(runner.Target) (*runner.Run, error)) (*runner.Run, error) {
	path, err := r.workspaces.FileOf(ref)
	if err != nil {
		return nil, err
	}
	leave, err := r.workspaces.Enter(ctx, path)
	if err != nil {
		return nil, err
	}
	defer leave()
	hold, err := r.workspaces.Open(ctx, ref, create)
	if err != nil {
		return nil, err
	}
	run, err := r.startOn(hold, start)
	if err != nil {
		hold.Abandon()
	}
	return run, err
}

// startOn starts a run unless the daemon is stopping. The run keeps the hold.
func (r *Runs) startOn(hold workspaces.Hold, start func(runner.Target) (*runner.Run, error)) (*runner.Run, error) {
	if !r.admit() {
		return nil, workspaces.Stopping()
	}
	defer r.starting.Done()
	if err := r.workspaces.Refusal(); err != nil {
		return nil, err
	}
	return start(runner.Target{Workspace: hold.Workspace, Ref: hold.Ref.Tree, Tree: hold.Tree, Release: hold.Release})
}

// admit counts one more in r.starting, unless runs are refused.
func (r *Runs) admit() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.refusing {
		r.starting.Add(1)
	}
	return !r.refusing
}

// Refuse keeps runs from starting, for a stop, or lets them start again.
func (r *Runs) Refuse(refusing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusing = refusing
}

// EndAll closes the sites, for a stop that has called Refuse. It comes before mirrors and mounts end.
// With force it ends the runs that are under way, and otherwise fails if there is one.
func (r *Runs) EndAll(ctx context.Context, force bool) error {
	r.starting.Wait()
	if n := r.runner.Count(); n > 0 && !force {
		return api.Errorf(api.CodeBusy, "the daemon is still running, since code is (%d runs): wait, end that with 'durafs kill', or stop with --force", n)
	}
	r.runner.CancelAll("the daemon is stopping")
	return r.sites.closeIdle(ctx, "")
}

// Vacate implements workspaces.Occupant. A run stays, and the workspace's idle sites go. Its saved outputs go with the whole of it.
func (r *Runs) Vacate(ctx context.Context, doomed workspaces.Doomed) error {
	if r.runner.Uses(doomed.Path, doomed.Ref.Tree) {
		return api.Errorf(api.CodeBusy, "code is running on %s: wait, or end it with 'durafs kill'", doomed.Ref)
	}
	if doomed.Ref.Tree == (vfscore.Ref{}) {
		r.runner.Saved.Forget(doomed.Path)
	}
	return r.sites.closeIdle(ctx, doomed.Path)
}

// List returns a workspace's runs, under way or as their records have them.
func (r *Runs) List(ctx context.Context, ref api.Ref) ([]runner.Record, error) {
	hold, err := r.openWhole(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	return r.runner.List(hold.Workspace)
}

// Find returns one of them. The caller must Release it.
func (r *Runs) Find(ctx context.Context, ref api.Ref, id int64) (*runner.Run, error) {
	hold, err := r.openWhole(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	return r.runner.Find(hold.Workspace, id)
}

// openWhole leaves out the tree, since runs are recorded for the whole workspace.
func (r *Runs) openWhole(ctx context.Context, ref api.Ref) (workspaces.Hold, error) {
	return r.workspaces.Open(ctx, api.Ref{Name: ref.Name, Path: ref.Path}, false)
}
