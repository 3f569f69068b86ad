package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// Run is one run of some code.
type Run struct {
	target Target
	cancel context.CancelCauseFunc
	done   chan struct{}
	// One that was read from its record has a tail in place of an output, unless that was saved.
	output *output
	tail   []Piece
	// saveIn is empty unless the request asks to save the output.
	saveIn SavedOutputs
	// startRev is a revision from before the run could write.
	startRev uint64

	stdin *io.PipeReader // nil, unless standard input is open
	feed  *io.PipeWriter
	fed   atomic.Bool
	// terminal is nil unless the record says that there is one.
	terminal *Terminal

	noting sync.WaitGroup // waits for checkpoint to be set

	mu         sync.Mutex // guards the rest
	record     Record
	checkpoint string
}

// Record describes the run as it is now.
func (r *Run) Record() Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.record
	record.Checkpoint = cmp.Or(record.Checkpoint, r.checkpoint)
	if record.State == Running && r.output != nil {
		record.OutputBytes = r.output.size()
	}
	return record
}

func (r *Run) setRecord(record Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record = record
}

// Done is closed when the run has ended, and its changes and its record are on disk.
func (r *Run) Done() <-chan struct{} { return r.done }

// Terminal is for a run whose record says that it has one.
func (r *Run) Terminal() *Terminal { return r.terminal }

// Cancel begins to end the run.
func (r *Run) Cancel() { r.cancel(errCancelled) }

// Release ends the caller's use of the run, which goes on.
func (r *Run) Release() {
	if r.output != nil {
		r.output.release()
	}
}

// Follow passes on the output from an offset, and returns when the run is done. It calls pause before each wait.
func (r *Run) Follow(ctx context.Context, from int64, emit func(Piece) error, pause func() error) error {
	if r.output != nil {
		if err := r.output.follow(ctx, from, emit, pause); err != nil {
			return err
		}
	}
	for _, p := range r.tail {
		if err := emitFrom(p, from, emit); err != nil {
			return err
		}
	}
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Feed gives the run the rest of its standard input. If that breaks off, the run is
// cancelled, so that it does not take a part for the whole.
func (r *Run) Feed(from io.Reader) error {
	if r.Record().State != Running {
		return nil
	}
	if r.feed == nil || r.fed.Swap(true) {
		return invalid("the run's standard input is not open: ask for open_stdin, and send it once")
	}
	_, err := io.Copy(r.feed, from)
	if err == nil || errors.Is(err, io.ErrClosedPipe) || r.Record().State != Running {
		return r.feed.Close()
	}
	r.cancel(fmt.Errorf("%w: its standard input broke off", errCancelled))
	return err
}

func (r *Run) work(ctx context.Context, backend Backend, spec Spec, job Job) (Outcome, error) {
	timeout := time.AfterFunc(spec.Timeout.Duration, func() { r.cancel(fmt.Errorf("%w after %v", errTimeout, spec.Timeout)) })
	run := func(target Target) (Outcome, error) {
		defer timeout.Stop()
		outcome, err := backend.Run(ctx, spec, target, job)
		r.output.storeHeld()
		if errors.Is(err, ErrMemory) {
			err = fmt.Errorf("%w (%v)", err, spec.Memory)
		}
		if cause := context.Cause(ctx); err == nil && !errors.Is(cause, errTimeout) && !errors.Is(cause, errCancelled) {
			err = cause // some output was dropped, however the code ended
		}
		return outcome, err
	}
	if r.Record().Atomic {
		return r.onFork(run)
	}
	return run(r.target)
}

// finish commits the run's changes, and then its record.
func (r *Run) finish(outcome Outcome, err error) {
	if r.cancel(nil); r.stdin != nil {
		_ = r.stdin.Close()
	}
	ws := r.target.Workspace
	if syncErr := ws.Sync(); syncErr != nil {
		err = fmt.Errorf("its changes are not on disk yet; the daemon holds them, and keeps trying: %w", syncErr)
	} else if refusal := r.target.Tree.Sync(); refusal != nil && !r.Record().ReadOnly {
		// As an fsync would fail: without its lease, the workspace may be another daemon's by now.
		err = errors.Join(err, fmt.Errorf("its changes may not last: %w", refusal))
	}
	r.target.Tree.Settle()

	record := r.Record()
	record.Changes = r.changes()
	record.Ended, record.Result, record.RunSynced = time.Now().UTC(), outcome.Result, outcome.Synced
	record.Conflicts = record.Conflicts[:min(len(record.Conflicts), MaxConflicts)]
	if outcome.Confinement != nil {
		record.Confinement = *outcome.Confinement
	}
	conclude(&record, outcome, err)
	tail, size := r.output.end()
	record.OutputBytes = size
	if r.saveIn != "" && len(tail) > 0 && tail[0].Offset > 0 {
		r.saveIn.save(ws.Path(), record, r.output)
	}
	if err := ws.Main().Stage(func(e *vfscore.Edit) error { return recordEnd(e, record, tail) }); err != nil {
		record.Error = cmp.Or(record.Error, rawtext.String("its record could not be kept: "+err.Error()))
	}
	r.setRecord(record)
}

func conclude(r *Record, outcome Outcome, err error) {
	exit := outcome.Exit
	switch r.State = Failed; {
	case err == nil:
		if r.State = Exited; exit == 0 && len(r.Conflicts) > 0 {
			exit = exitConflicts
		}
	case errors.Is(err, errTimeout):
		r.State, exit = TimedOut, exitTimeout
	case errors.Is(err, errCancelled):
		r.State, exit = Cancelled, exitCancelled
	case errors.Is(err, ErrMemory), errors.Is(err, errOutput):
		exit = exitLimit
	default:
		exit = exitFailed
	}
	if r.Exit = &exit; err != nil {
		r.Error = rawtext.String(clip(err.Error()))
	}
}
