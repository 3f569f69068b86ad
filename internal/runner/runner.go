package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// RemoteKind is the key of the Backend for remote native backends.
const RemoteKind = "remote"

const maxEnv = 128 << 10

// Runner has a daemon's runs.
type Runner struct {
	// Backends has one for each type, and for RemoteKind.
	Backends map[string]Backend
	// Temp is a folder for output.
	Temp string
	// Saved outlasts the daemon. If it is empty, no output is saved.
	Saved SavedOutputs
	// Tell, if set, is given a run's record once that is on disk: at its start, and at its end.
	Tell func(Target, Record)

	mu   sync.Mutex // guards runs, and is never held across I/O
	runs map[*Run]bool
}

// Check says whether a backend can run here, and under what.
func (r *Runner) Check(spec Spec) (Confinement, error) { return r.backendOf(spec).Check(spec) }

func (r *Runner) backendOf(spec Spec) Backend {
	if spec.Remote {
		return r.Backends[RemoteKind]
	}
	return r.Backends[spec.Type]
}

func jobOf(req Request, spec Spec) (Job, error) {
	job := Job{Source: string(req.Source), Input: req.Input, Yield: req.Yield, Stdin: strings.NewReader(string(req.Stdin))}
	if err := checkTerminal(req, spec); err != nil {
		return job, err
	}
	size := 0
	for _, pair := range req.Env {
		if strings.IndexByte(string(pair), '=') < 1 || strings.Contains(string(pair), "\x00") {
			return job, invalid("%.70q is not an environment variable: write NAME=VALUE", pair)
		}
		job.Env, size = append(job.Env, string(pair)), size+len(pair)
	}
	switch {
	case size > maxEnv:
		return job, invalid("the environment has more than %v: put that in a file", Size(maxEnv))
	case strings.TrimSpace(job.Source) == "":
		return job, invalid("there is no source to run")
	case strings.Contains(job.Source, "\x00"):
		return job, invalid("the source has a NUL byte: save it as UTF-8, and pass data on standard input")
	case req.Input != nil && spec.Type != JS:
		return job, invalid("backend %s takes no input, which is for the type js: use standard input", spec.ID)
	case req.Timeout.Duration > spec.Timeout.Duration:
		return job, invalid("backend %s allows a run %v: ask for less, or raise its timeout in the daemon's config.toml", spec.ID, spec.Timeout)
	case req.Atomic && spec.ReadOnly:
		return job, invalid("this run is read-only, so there is nothing to make atomic")
	}
	var err error
	job.Source, err = sourceOf(req, spec)
	return job, err
}

// Validate says why Start would refuse a request on any tree.
func (r *Runner) Validate(config Config, req Request) error {
	spec, err := config.Backend(req.Backend)
	if err == nil {
		_, _, err = prepare(r.backendOf(spec), spec, req)
	}
	return err
}

func prepare(backend Backend, spec Spec, req Request) (Job, Confinement, error) {
	job, err := jobOf(req, spec)
	if err != nil {
		return job, Confinement{}, err
	}
	confinement, err := backend.Check(spec)
	if err != nil {
		err = fmt.Errorf("backend %s: %w", spec.ID, err)
	}
	return job, confinement, err
}

// Start begins a run, which goes on by itself. The caller must Release it.
func (r *Runner) Start(config Config, target Target, req Request) (*Run, error) {
	spec, err := config.Backend(req.Backend)
	if err != nil {
		return nil, err
	}
	spec.ReadOnly = spec.ReadOnly || target.Tree.ReadOnly()
	return r.StartOn(r.backendOf(spec), spec, config.MaxRuns, target, req)
}

// StartOn is Start, for a backend that no config has.
func (r *Runner) StartOn(backend Backend, spec Spec, maxRuns int, target Target, req Request) (*Run, error) {
	job, confinement, err := prepare(backend, spec, req)
	if err != nil {
		return nil, err
	}
	if req.Timeout.Duration > 0 {
		spec.Timeout = req.Timeout
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	run := &Run{target: target, cancel: cancel, done: make(chan struct{}), output: newOutput(r.Temp, int64(spec.Output), cancel)}
	run.record = Record{
		Backend: spec.ID, Tree: treeName(target.Ref), Source: rawtext.String(clip(string(req.Source))), Atomic: req.Atomic,
		ReadOnly: spec.ReadOnly, Confinement: confinement, State: Running, Started: time.Now().UTC(), Mark: req.Mark,
	}
	if req.SaveOutput {
		run.saveIn = r.Saved
	}
	if job.Stdout, job.Stderr = (streamWriter{run.output, Stdout}), (streamWriter{run.output, Stderr}); req.OpenStdin {
		run.stdin, run.feed = io.Pipe()
		job.Stdin = io.MultiReader(job.Stdin, run.stdin)
	}
	if req.Terminal != nil {
		run.terminal, run.record.Terminal = NewTerminal(*req.Terminal, ctx.Done()), true
		job.Terminal, job.Stdin = run.terminal, io.MultiReader(job.Stdin, run.terminal)
	}
	if err := r.admit(run, maxRuns); err != nil {
		cancel(err)
		return nil, err
	}
	run.output.hold()
	r.tell(run)
	go func() {
		run.finish(run.work(ctx, backend, spec, job))
		r.drop(run) // first, so that whoever hears of the end can start the next
		r.tell(run)
		target.Release()
		close(run.done)
		run.output.release()
	}()
	return run, nil
}

func (r *Runner) tell(run *Run) {
	if r.Tell != nil {
		r.Tell(run.target, run.Record())
	}
}

func treeName(ref vfscore.Ref) string {
	if ref.Snapshot != "" {
		return ref.Branch + "@" + ref.Snapshot
	}
	return cmp.Or(ref.Branch, vfscore.MainBranch)
}

func clip(text string) string {
	if len(text) <= keptText {
		return text
	}
	return strings.ToValidUTF8(text[:keptText], "")
}

// causeOf describes a run for its checkpoint, by the first line of its source.
func causeOf(r Record) string {
	line, _, more := strings.Cut(strings.TrimSpace(string(r.Source)), "\n")
	if more {
		line += " …"
	}
	return fmt.Sprintf("run %d: %s", r.ID, line)
}

// admit counts a run, and records it before it can do anything, with a checkpoint if it can write.
func (r *Runner) admit(run *Run, limit int) error {
	r.mu.Lock()
	if count := len(r.runs); count >= limit {
		r.mu.Unlock()
		return fmt.Errorf("%w: %d runs are under way, which is max_runs: try again when one has ended", ErrBusy, count)
	}
	if r.runs == nil {
		r.runs = map[*Run]bool{}
	}
	r.runs[run] = true
	r.mu.Unlock()

	ws := run.target.Workspace
	start := func(e *vfscore.Edit) error {
		record := run.Record()
		err := recordStart(e, &record, func(id int64) bool { return r.find(ws, id) != nil })
		run.setRecord(record)
		return err
	}
	var err error
	if run.Record().ReadOnly {
		err = ws.Main().Stage(start)
	} else {
		err = ws.Main().StageAtCheckpoint(run.target.Ref.Branch, func(e *vfscore.Edit) (string, error) {
			err := start(e)
			run.startRev = e.Mark().Rev
			return causeOf(run.Record()), err
		})
		if err == nil {
			run.noting.Go(run.noteCheckpoint)
		}
	}
	if err != nil {
		r.drop(run)
		close(run.done)
	}
	return err
}

func (r *Runner) drop(run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.runs, run)
}

func (r *Runner) all() []*Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.runs))
}

// Count returns the number of runs under way.
func (r *Runner) Count() int { return len(r.all()) }

// Uses says whether a run is on a tree of the workspace at path; or, for the zero Ref, on any.
func (r *Runner) Uses(path string, tree vfscore.Ref) bool {
	return slices.ContainsFunc(r.all(), func(run *Run) bool {
		record, name := run.Record(), treeName(tree)
		return run.target.Workspace.Path() == path && (tree == vfscore.Ref{} || record.Tree == name || record.Branch == name)
	})
}

func (r *Runner) runsOf(ws *vfscore.Workspace) []*Run {
	return slices.DeleteFunc(r.all(), func(run *Run) bool { return run.target.Workspace != ws || run.Record().ID == 0 })
}

func (r *Runner) find(ws *vfscore.Workspace, id int64) *Run {
	for _, run := range r.runsOf(ws) {
		if run.Record().ID == id {
			return run
		}
	}
	return nil
}

// Find returns a run, under way or as its record has it. The caller must Release it.
func (r *Runner) Find(ws *vfscore.Workspace, id int64) (*Run, error) {
	if run := r.find(ws, id); run != nil && run.output.hold() {
		return run, nil
	}
	all, tail, err := recorded(ws, id)
	record, found := all[id]
	if err == nil && !found {
		err = missing("run", "there is no run %d, or it is not among the last %d: 'durafs runs' lists them", id, keptRuns)
	}
	if err != nil {
		return nil, err
	}
	run := &Run{record: record, output: r.Saved.open(ws.Path(), record), cancel: func(error) {}, done: make(chan struct{})}
	if run.output == nil {
		run.tail = tail
	}
	if record.Terminal {
		run.terminal = NewTerminal(api.TerminalSize{}, run.done)
	}
	close(run.done)
	return run, nil
}

// CancelAll returns when every run has ended.
func (r *Runner) CancelAll(why string) {
	runs := r.all()
	for _, run := range runs {
		run.cancel(fmt.Errorf("%w: %s", errCancelled, why))
	}
	for _, run := range runs {
		<-run.done
	}
}
