package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/transport"
)

// killWait is how long a run that has been killed is waited for.
const killWait = 30 * time.Second

// Output is where the output of a run goes. A stream without a writer is dropped.
type Output struct {
	Stdout, Stderr io.Writer
	// Skipped, if set, learns that the output before an offset was not kept. Without it, that is ErrOutputLost.
	Skipped func(offset int64)
	// Each, if set, sees each event: the start, the output, the signs of life of a silent run, and the end.
	Each func(RunEvent)
}

// ErrOutputLost comes with the last record of a run, some of whose output the daemon no longer had. The rest was written.
var ErrOutputLost = errors.New("a part of the run's output was not kept")

// LostRunError means that a run has started, but its end was not seen. It may go on.
type LostRunError struct {
	ID  int64
	Err error
}

func (e *LostRunError) Error() string { return fmt.Sprintf("run %d may go on: %v", e.ID, e.Err) }
func (e *LostRunError) Unwrap() error { return e.Err }

// OutputError means that a run was killed because its output could not be written. It has ended.
type OutputError struct{ Err error }

func (e *OutputError) Error() string { return e.Err.Error() }
func (e *OutputError) Unwrap() error { return e.Err }

// Exec starts a run, writes its output as that comes, and returns its last record. An exit status
// other than 0 is no error: the record has it. stdin may be nil. After a lost connection, the output goes on where it was.
//
// If ctx ends or out fails, Exec kills the run, and still waits for its end. It then returns the last record
// with ctx's error or an *OutputError.
func (w Workspace) Exec(ctx context.Context, r RunRequest, stdin io.Reader, out Output) (RunRecord, error) {
	if err := ctx.Err(); err != nil {
		return RunRecord{}, err
	}
	// A run outlives its connection, so that has to stay until the run has an id.
	following, leave := context.WithCancel(context.WithoutCancel(ctx))
	unwanted, kill := context.WithCancel(ctx)
	defer kill()
	defer leave() // before kill, which then sends nothing
	defer context.AfterFunc(ctx, func() { time.AfterFunc(killWait, leave) })()

	r.OpenStdin = stdin != nil
	f := follower{ws: w, out: out}
	f.started = func(id int64) {
		context.AfterFunc(unwanted, func() { w.killSurely(following, id) })
		if r.OpenStdin {
			go func() { _ = w.Feed(following, id, stdin) }() // the run's end says how that went
		}
	}
	var outputErr error
	f.failed = func(err error) error {
		outputErr = cmp.Or(outputErr, error(&OutputError{err}))
		kill()
		return nil
	}
	record, err := f.finish(following, w.exec(following, r, false, f.take))
	if record.State == StateExited { // by itself, before any kill
		return record, cmp.Or(outputErr, err)
	}
	if f.ended == nil {
		return record, err
	}
	return record, cmp.Or(outputErr, ctx.Err(), err)
}

// killSurely repeats a kill whose connection is lost, which does no harm. The run's end says how it went.
func (w Workspace) killSurely(ctx context.Context, id int64) {
	for resumer := w.tree().Conn().Resumer(); ctx.Err() == nil; {
		if _, err := w.Kill(ctx, id); !resumer.Again(ctx, err) {
			return
		}
	}
}

// Follow writes a run's output from its start, and returns its last record. It resumes as Exec does, but never kills the run.
func (w Workspace) Follow(ctx context.Context, id int64, out Output) (RunRecord, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	f := follower{ws: w, out: out, started: func(int64) {}}
	f.failed = func(err error) error {
		stop() // or a writer's lost connection would pass for the run's
		return err
	}
	return f.finish(ctx, w.Attach(ctx, id, 0, f.take))
}

// follower has what the events of one run have said so far.
type follower struct {
	ws  Workspace
	out Output
	// started is called once. failed gets each error of out, and returns the one that ends the following, if any.
	started func(id int64)
	failed  func(error) error

	id      int64 // 0 until the run has started
	began   time.Time
	offset  int64 // of the next output
	gap     error // ErrOutputLost, once a writer has missed something and nobody was told
	ended   *RunRecord
	resumer transport.Resumer
}

func (f *follower) take(e RunEvent) error {
	if e.Type == RunStarted && f.id != 0 {
		return f.recognize(*e.Run) // each connection begins so
	}
	if e.Type == RunOutput && e.Offset < f.offset {
		return api.Errorf(CodeFailed, "the daemon has sent its output from %d, and not from %d", e.Offset, f.offset)
	}
	f.resumer.Moved()
	if f.out.Each != nil {
		f.out.Each(e)
	}
	switch e.Type {
	case RunStarted:
		f.id, f.began = e.Run.ID, e.Run.Started
		f.started(f.id)
	case RunEnded:
		f.ended = e.Run
	case RunOutput:
		if err := f.write(*e.Piece); err != nil {
			return f.failed(err)
		}
	}
	return nil
}

// recognize refuses another run that has the same id, as it can after a failover to a replica which was behind.
func (f *follower) recognize(run RunRecord) error {
	if !run.Started.Equal(f.began) {
		return api.Missing("run", "the daemon has no record of it any more")
	}
	return nil
}

func (f *follower) write(p Piece) error {
	switch {
	case p.Offset == f.offset:
	case f.out.Skipped != nil:
		f.out.Skipped(p.Offset)
	case f.out.Stdout != nil || f.out.Stderr != nil:
		f.gap = ErrOutputLost
	}
	f.offset = p.Offset + int64(len(p.Data))
	to := f.out.Stdout
	if p.Stream == api.Stderr {
		to = f.out.Stderr
	}
	if to == nil {
		return nil
	}
	_, err := io.WriteString(to, string(p.Data))
	return err
}

// finish follows the run to its end. It is given the error with which the first connection ended, if any.
func (f *follower) finish(ctx context.Context, err error) (RunRecord, error) {
	first := cmp.Or(err, ErrUnreachable)
	if f.id == 0 {
		return RunRecord{}, first
	}
	f.resumer = f.ws.tree().Conn().Resumer()
	for err = first; f.ended == nil; err = cmp.Or(f.ws.Attach(ctx, f.id, f.offset, f.take), ErrUnreachable) {
		if f.resumer.Again(ctx, err) {
			continue
		}
		if transport.IsPassing(err) {
			err = first // the later ones only say that the daemon is still away
		}
		return RunRecord{}, &LostRunError{ID: f.id, Err: err}
	}
	return *f.ended, f.gap
}
