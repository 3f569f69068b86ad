package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// killWait is how long a run that has been killed is waited for.
const killWait = 30 * time.Second

// Output is where the output of a run goes. A stream without a writer is dropped.
type Output struct {
	Stdout, Stderr io.Writer
	// Skipped, if set, learns that the output before an offset was not kept.
	Skipped func(offset int64)
	// Each, if set, sees each event: the start, the output, the signs of life of a silent run, and the end.
	Each func(RunEvent)
}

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
// other than 0 is no error: the record has it. stdin may be nil.
//
// If ctx ends or out fails, Exec kills the run, and still waits for its end. It then returns the last record
// with ctx's error or an *OutputError.
func (w Workspace) Exec(ctx context.Context, r RunRequest, stdin io.Reader, out Output) (RunRecord, error) {
	if err := ctx.Err(); err != nil {
		return RunRecord{}, err
	}
	// A run outlives its connection, so that has to stay until the run has an id.
	following, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(killWait, leave) })()
	unwanted, kill := context.WithCancel(ctx)
	defer kill()
	f := follower{out: out}
	var outputErr error
	r.OpenStdin = stdin != nil
	err := w.exec(following, r, false, func(e RunEvent) error {
		if e.Type == api.RunStarted {
			// The run's end says how these went.
			context.AfterFunc(unwanted, func() { _, _ = w.Kill(following, e.Run.ID) })
			if r.OpenStdin {
				go func() { _ = w.Feed(following, e.Run.ID, stdin) }()
			}
		}
		if err := f.take(e); err != nil && outputErr == nil {
			outputErr = &OutputError{err}
			kill()
		}
		return nil
	})
	leave()
	record, err := f.conclude(err)
	return record, cmp.Or(err, outputErr, ctx.Err())
}

// Follow writes a run's output from its start, and returns its last record. It never kills the run.
func (w Workspace) Follow(ctx context.Context, id int64, out Output) (RunRecord, error) {
	f := follower{out: out}
	err := w.Attach(ctx, id, 0, f.take)
	return f.conclude(err)
}

// follower has what the events of one run have said so far.
type follower struct {
	out    Output
	id     int64 // 0 until the run has started
	offset int64 // of the next output
	ended  *RunRecord
}

func (f *follower) take(e RunEvent) error {
	if f.out.Each != nil {
		f.out.Each(e)
	}
	switch e.Type {
	case api.RunStarted:
		f.id = e.Run.ID
	case api.RunEnded:
		f.ended = e.Run
	case api.RunOutput:
		return f.write(*e.Piece)
	}
	return nil
}

func (f *follower) write(p Piece) error {
	if p.Offset > f.offset && f.out.Skipped != nil {
		f.out.Skipped(p.Offset)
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

// conclude is given the error with which the events ended, if any.
func (f *follower) conclude(err error) (RunRecord, error) {
	if f.ended != nil {
		return *f.ended, nil
	}
	err = cmp.Or(err, ErrUnreachable)
	if f.id != 0 {
		err = &LostRunError{ID: f.id, Err: err}
	}
	return RunRecord{}, err
}
