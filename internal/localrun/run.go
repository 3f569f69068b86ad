package localrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/places"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner/native"
)

// stopWait is how long a command has to end by itself, once it is asked to.
const stopWait = 3 * time.Second

// Request is a command to run on a branch of the folder that it starts in.
type Request struct {
	Home home.Dir
	// Dir is the real path at which it starts.
	Dir string
	// Branch may be empty, and then a name is picked.
	Branch string
	Argv   []string
	// Source is the command line, for the run's record.
	Source string
	Flags  Settings
	// Child starts the command line of a process that this program runs for a sandbox.
	Child string
	// Accept is asked whether commands may do what the project's config file opens.
	Accept func(opened []string) bool
	// Copying hears of the progress of a folder's first copy. Warn hears what is left out of it.
	Copying func(done, total int64)
	Warn    func(message string)
	// Starting is called last before the command starts.
	Starting func(Start)
}

// Start describes a run that is about to.
type Start struct {
	Project home.Project
	Branch  string
	Forked  bool
	// Site is where the command finds the copy, if that is not at the folder's own path.
	Site string
	// Repository is git's folder, if that lies outside the project's and so is read-only.
	Repository string
}

// Result is how a run has ended.
type Result struct {
	api.RunRecord
	// Refused has the first hosts that the command was kept from, and Log is the file that has each such request.
	Refused []string
	Log     string
}

// run is one in progress.
type run struct {
	Request
	access
	daemon *client.Client

	process *native.SessionProcess // nil until it has started
	ended   chan struct{}          // is closed when the command has, and the daemon was told
	mu      sync.Mutex
	result  Result // guarded by mu
}

// Run carries out a request with the home's daemon. When it returns, the command's work is in the branch.
func Run(ctx context.Context, daemon *client.Client, request Request) (Result, error) {
	r := &run{Request: request, daemon: daemon, ended: make(chan struct{})}
	status, err := daemon.Status(ctx)
	if err != nil {
		return Result{}, err
	} else if status.Replica != nil {
		r.replicaKey = string(status.Replica.KeyFile)
	}
	if err := r.prepare(); err != nil {
		return Result{}, err
	}
	defer r.release()
	err = admin.Of(daemon).RunInProject(ctx, api.ProjectRun{
		Folder: rawtext.String(r.project.Folder), Branch: r.Branch, Command: rawtext.String(r.Source), PID: os.Getpid(),
		Confinement: api.Confinement{Name: r.box.Name, Gaps: r.box.Gaps},
	}, func(e api.ProjectEvent) error { return r.handle(ctx, e) })
	if r.process != nil {
		r.stop() // if the daemon has died, the command has lost its files
		<-r.ended
		r.mendLinks(r.Warn)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.result.Exit == nil {
		err = errors.New("the daemon did not say how the run has ended")
	}
	return r.result, err
}

func (r *run) prepare() error {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	r.user, r.home = user{realPath(userHome)}, r.Home
	if r.project, err = projectFor(r.home, r.user.home, r.Dir); err != nil {
		return err
	}
	if r.repository = repositoryOf(r.project.Folder); places.Within(r.repository, r.project.Folder) {
		r.repository = ""
	}
	if err := r.Flags.complete(r.Dir, r.user.home); err != nil {
		return err
	}
	config, err := readConfig(r.project, r.user.home)
	if err != nil {
		return err
	}
	r.settings = config.with(r.Flags)
	if err := r.check(); err != nil {
		return err
	}
	if err := accept(r.project, config, r.Accept); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	r.box, err = native.NewSessionSandbox(native.Options{Self: []string{self, r.Child, "native"}, Temp: "/tmp"}, []string{self, r.Child, native.SessionChild})
	return err
}

func (r *run) handle(ctx context.Context, e api.ProjectEvent) error {
	switch e.Type {
	case api.ProjectCopying:
		r.Copying(e.DoneBytes, e.TotalBytes)
	case api.ProjectWarning:
		r.Warn(string(e.Message))
	case api.ProjectReady:
		return r.start(ctx, e)
	case api.ProjectStop:
		r.stop()
	case api.ProjectEnded:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.result.RunRecord = *e.Run
	}
	return nil
}

func (r *run) start(ctx context.Context, ready api.ProjectEvent) (err error) {
	s := &r.Session
	s.Argv, s.Site, s.Folder, s.Home = r.Argv, string(ready.Site), r.project.Folder, r.user.home
	if s.Dir, err = filepath.Rel(s.Folder, r.Dir); err != nil {
		return err
	}
	if err := r.complete(); err != nil {
		return err
	}
	s.Env = append(s.Env, "DURAFS_RUN="+ready.Run.Tree)
	if s.NoNetwork = r.settings.NoNet; !s.NoNetwork && len(r.settings.AllowNet) > 0 {
		s.Proxy = proxy{r.settings.AllowNet, func(host string) { r.noteRefusal(ready.Run.Tree, host) }}.serve
		s.Env = append(s.Env, r.settings.bypass()...)
	}
	about := Start{Project: r.project, Branch: ready.Run.Tree, Forked: ready.Forked, Repository: r.repository}
	if !r.box.Rebinds {
		about.Site = s.Site
	}
	r.Starting(about)

	c, err := newConsole()
	if err != nil {
		return fmt.Errorf("cannot give the command a terminal: %w", err)
	}
	s.Files, s.Terminal = c.files, c.master != nil
	if r.process, err = r.box.Start(*s); err != nil {
		return err
	}
	go func() {
		defer close(r.ended)
		exit := c.attend(r.process)
		_ = admin.In(r.daemon.Workspace(r.project.Name)).EndRun(ctx, ready.Run.ID, exit) // a daemon that is gone ends the events too
	}()
	return nil
}

// stop asks the command to end, and soon makes it.
func (r *run) stop() {
	if r.process != nil {
		r.process.Signal(syscall.SIGTERM)
		time.AfterFunc(stopWait, r.process.Kill)
	}
}
