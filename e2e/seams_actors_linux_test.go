package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/vfscore"
)

// habit is how the writers of a path change it.
type habit string

const (
	appending  habit = "append"   // echo line >> file
	truncating habit = "truncate" // slow-command > file
	renaming   habit = "rename"   // as an editor saves, and now and then rm
	uploading  habit = "upload"
	merging    habit = "merge" // on a fork, which is then merged
)

const (
	linesInChunk = vfscore.ChunkSize / 64
	draftSuffix  = ".draft"
)

func dawdle(rng *rand.Rand, least, most time.Duration) {
	time.Sleep(least + time.Duration(rng.Int64N(int64(most-least))))
}

// write makes one change, and at times reads it back. Only a kill excuses a failure.
func (s *seams) write(l *ledger, rng *rand.Rand) error {
	a, flushed, err := s.change(l, rng)
	l.end(a, flushed, err)
	switch {
	case err == nil:
		s.acknowledged.Add(1)
	case l.writer.life.calmSince(a.life):
		return l.fault("a write failed with no kill: %v", err)
	case l.habit == appending: // it tries again at once, and so meets each moment of a recovery
		time.Sleep(100 * time.Microsecond)
		return nil
	}
	if l.habit == truncating {
		dawdle(rng, 50*time.Millisecond, 300*time.Millisecond) // for a mirror to take the file as settled
	} else {
		dawdle(rng, 5*time.Millisecond, 50*time.Millisecond)
	}
	if l.habit == appending && rng.IntN(10) > 0 {
		return nil
	}
	return s.verify(l, l.writer)
}

func (s *seams) change(l *ledger, rng *rand.Rand) (a *attempt, flushed bool, err error) {
	files := l.writer.files
	switch l.habit {
	case appending:
		a, flushed = l.begin(1), rng.IntN(4) == 0
		return a, flushed, save(files, l.name, os.O_APPEND, a, 0, flushed)
	case truncating:
		a, flushed = l.begin(1+rng.IntN(linesInChunk*5/4)), rng.IntN(4) > 0
		return a, flushed, save(files, l.name, os.O_TRUNC, a, time.Duration(rng.IntN(150))*time.Millisecond, flushed)
	case renaming:
		if rng.IntN(6) == 0 {
			a = l.begin(0)
			err = files.remove(l.name)
			if errors.Is(err, fs.ErrNotExist) && l.writer.life.calmSince(a.life) {
				return a, false, nil
			}
			return a, true, err
		}
		a = l.begin(1 + rng.IntN(linesInChunk/4))
		if err = save(files, l.name+draftSuffix, os.O_TRUNC, a, 0, true); err == nil {
			err = files.rename(l.name+draftSuffix, l.name)
		}
		return a, true, err
	case uploading:
		a = l.begin(linesInChunk + rng.IntN(2*linesInChunk))
		return a, true, s.upload(vfscore.Ref{}, l.name, a.content())
	default:
		a = l.begin(1 + rng.IntN(linesInChunk/4))
		return a, true, s.mergeIn(l.name, a.content(), s.ledgers[rng.IntN(len(s.ledgers))].name)
	}
}

// save opens a file, waits, and writes in pieces as a buffered program does.
func save(files fileCalls, name string, flag int, a *attempt, wait time.Duration, flush bool) error {
	file, err := files.open(name, flag)
	if err != nil {
		return err
	}
	time.Sleep(wait)
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, struct{ io.Reader }{strings.NewReader(a.content())}, make([]byte, min(len(a.text)*a.times, 128<<10)))
	if err == nil && flush {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (s *seams) upload(tree vfscore.Ref, name, content string) error {
	_, err := s.tree(tree).Put(s.t.Context(), name, strings.NewReader(content))
	return err
}

// mergeIn writes a file on a fork, spoils another there, undoes that by a restore, and merges.
func (s *seams) mergeIn(name, content, spoiled string) error {
	ctx, id := s.t.Context(), fmt.Sprint("try", s.names.Add(1))
	fork, saved := vfscore.Ref{Branch: id}, vfscore.Ref{Snapshot: id + "-saved"}
	if _, err := s.tree(vfscore.Ref{}).Fork(ctx, fork.Branch); err != nil {
		return err
	}
	if err := s.upload(fork, name, content); err != nil {
		return err
	}
	if _, err := s.tree(fork).Snapshot(ctx, saved.Snapshot); err != nil {
		return err
	}
	if err := s.upload(fork, spoiled, "spoiled on a fork"); err != nil {
		return err
	}
	restored, err := s.tree(fork).Restore(ctx, saved.Snapshot)
	if err != nil {
		return err
	}
	merged, err := s.tree(vfscore.Ref{}).Merge(ctx, s.tree(fork), "")
	if err != nil {
		return err
	}
	if !merged.Merged || merged.Paths != 1 {
		s.fail(fmt.Errorf("the fork %s changed only %s, but its merge gave %+v", id, name, merged))
	}
	s.merges.Add(1)
	return errors.Join(s.tree(fork).Delete(ctx), s.tree(saved).Delete(ctx), s.tree(vfscore.Ref{Snapshot: restored.Undo}).Delete(ctx))
}

// verify reads a path through its writer's door or through the API. A read that met a kill proves nothing.
func (s *seams) verify(l *ledger, at *door) error {
	life := at.life.Load()
	due := l.promised(at)
	content, err := at.read(l.name)
	if !at.life.calmSince(life) {
		return nil
	} else if err != nil {
		return l.fault("a read through %s failed with no kill: %v", at.name, err)
	}
	s.reads.Add(1)
	return l.judge(at.name, content, due)
}

// download favours the files that are being uploaded.
func (s *seams) download(rng *rand.Rand) error {
	dawdle(rng, 0, 10*time.Millisecond)
	choice := s.ledgers
	if rng.IntN(2) == 0 {
		choice = s.ledgersOf(uploading)
	}
	stall := time.Duration(rng.IntN(200)) * time.Millisecond
	return s.verify(choice[rng.IntN(len(choice))], &door{name: "a download", life: &s.authorityLife, load: s.downloadFrom(vfscore.Ref{}, stall)})
}

// snapshot checks that a snapshot has what was acknowledged before it.
func (s *seams) snapshot(rng *rand.Rand) error {
	dawdle(rng, 50*time.Millisecond, 200*time.Millisecond)
	ctx, l := s.t.Context(), s.ledgers[rng.IntN(len(s.ledgers))]
	name := fmt.Sprint("look", s.names.Add(1))
	frozen := vfscore.Ref{Snapshot: name}
	return s.verify(l, &door{name: "the snapshot " + name, life: &s.authorityLife, load: func(path string) ([]byte, error) {
		if _, err := s.tree(vfscore.Ref{}).Snapshot(ctx, name); err != nil {
			return nil, err
		}
		data, err := s.downloadFrom(frozen, 0)(path)
		if err := s.tree(frozen).Delete(ctx); err != nil {
			return nil, err
		}
		return data, err
	}})
}

// push syncs a mirror, after which the authority must have what was written there before.
// A sync may fail: the authority may be down, or a file may change whenever it is read.
func (s *seams) push(mirror *door) (failure error) {
	life, due := s.sandboxLife.Load(), map[*ledger]promises{}
	for _, l := range s.ledgers {
		if l.writer == mirror {
			due[l] = l.promised(mirror)
		}
	}
	synced, err := admin.Of(s.sandboxDaemon.Load()).SyncMirror(s.t.Context(), mirror.mirror)
	for _, conflict := range synced.Conflicts {
		s.fail(s.faultAt(string(conflict.Path), "%s reports a conflict, though a path has one writer: %v", mirror.name, conflict))
	}
	if err == nil && s.sandboxLife.calmSince(life) {
		s.syncs.Add(1)
		for l, promised := range due {
			l.notePushed(promised)
		}
	}
	return err
}
