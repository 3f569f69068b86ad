package sync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/durafs/durafs/internal/codec"
	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/vfscore"
)

// How long the authority keeps what a silent mirror left: a push that it did not finish, and the result of one that it did.
const (
	stagedLife = 24 * time.Hour
	peerLife   = 30 * 24 * time.Hour
	sweepEvery = time.Hour
)

const (
	peerNotes = "peer/"
	sweptNote = "swept"
)

// peer is what the authority knows of a mirror's last push.
type peer struct {
	attempt
	step   uint64
	heard  int64 // seconds since 1970
	result pushReply
}

func (p *peer) Fields(c *codec.Codec) {
	p.attempt.Fields(c)
	codec.Number(c, &p.step)
	codec.Number(c, &p.heard)
	p.result.Fields(c)
}

func (a attempt) note() string     { return fmt.Sprintf("%s%016x", peerNotes, a.peer) }
func (a attempt) staging() staging { return staging(fmt.Sprintf("staged/%016x/", a.peer)) }

// sender is the mirror's name in conflict copies.
func (a attempt) sender() string { return fmt.Sprintf("%08x", uint32(a.peer)) }

// push stages one request. The last one applies the push, in the transaction that keeps its result.
func (a *Authority) push(_ context.Context, req *pushRequest) (*pushReply, error) {
	blobs, ignore, err := req.verify()
	if err != nil {
		return nil, err
	}
	return a.pushVerified(req, blobs, ignore)
}

func (a *Authority) pushVerified(req *pushRequest, blobs []vfscore.Blob, ignore *gitignore.Rules) (*pushReply, error) {
	if a.tree.ReadOnly() {
		return nil, fmt.Errorf("a snapshot takes no changes: %w", vfscore.ErrReadOnly)
	}
	reply, err := a.take(req, blobs, ignore)
	if errors.Is(err, vfscore.ErrNoSpace) {
		_ = a.tree.Stage(func(e *vfscore.Edit) error { return abandon(e, req.attempt) }) // err says more
	}
	if errors.As(err, new(missingChunk)) || errors.Is(err, fs.ErrInvalid) {
		err = refuse("%v", err)
	}
	return &reply, err
}

func (a *Authority) take(req *pushRequest, blobs []vfscore.Blob, ignore *gitignore.Rules) (reply pushReply, err error) {
	receiving := func(req *pushRequest, blobs []vfscore.Blob) func(*vfscore.Edit) error {
		return func(e *vfscore.Edit) (err error) {
			reply, err = receive(e, req, blobs, ignore)
			return err
		}
	}
	switch {
	case !req.commit:
		err = a.tree.Stage(receiving(req, blobs))
	case req.follows == 0:
		err = a.tree.Edit(receiving(req, blobs))
	default:
		// A push of several requests is long, and its Edit can make way for other branches only until it writes a note.
		var staged bool
		err = a.tree.Stage(func(e *vfscore.Edit) (err error) {
			staged, err = stageAhead(e, req, blobs, &reply)
			return err
		})
		if err == nil && staged {
			last := *req
			last.records = nil
			err = a.tree.Edit(receiving(&last, nil))
		}
	}
	return reply, err
}

// abandon frees what a push has staged, and what is stale. Or one that cannot fit would keep
// the disk full, even for its own mirror once that has deleted the file.
func abandon(e *vfscore.Edit, failed attempt) error {
	if err := sweep(e, time.Now()); err != nil {
		return err
	}
	p, err := codec.ReadNote[peer](e, failed.note())
	if err != nil || failed.round <= p.round && (failed != p.attempt || p.result.applied) {
		return err
	}
	// Under another nonce, all further requests of this round are told that it is lost.
	p = peer{attempt: failed, heard: time.Now().Unix()}
	p.nonce++
	return errors.Join(failed.staging().drop(e), e.SetNote(failed.note(), codec.Encode(p.Fields)))
}

func (req *pushRequest) verify() (blobs []vfscore.Blob, ignore *gitignore.Rules, err error) {
	if req.step == 0 && (req.commit || len(req.records) > 0) {
		return nil, nil, refuse("it has no step")
	}
	for i := range req.records {
		if err := req.records[i].verify(); err != nil {
			return nil, nil, err
		}
	}
	if ignore, err = gitignore.Of(req.patterns); err != nil {
		return nil, nil, refuse("%v", err)
	}
	blobs, err = verifyAll(req.chunks)
	return blobs, ignore, err
}

// admit says whether a request is the push's next. If it is not, reply is the whole answer.
func admit(e *vfscore.Edit, req *pushRequest, reply *pushReply) (p peer, next bool, err error) {
	*reply = pushReply{}
	if p, err = codec.ReadNote[peer](e, req.note()); err != nil || p.attempt == req.attempt && p.result.applied {
		*reply = p.result
		return p, false, err
	}
	if reply.standing, err = standingOf(e, req.past); err != nil || reply.diverged {
		return p, false, err
	}
	if req.round > p.round && req.follows == 0 {
		p = peer{attempt: req.attempt}
		if err := errors.Join(sweep(e, time.Now()), req.staging().drop(e)); err != nil {
			return p, false, err
		}
	}
	reply.lost = p.attempt != req.attempt || p.step < req.follows
	lateOrRepeated := req.step != 0 && req.step <= p.step
	return p, !reply.lost && !lateOrRepeated, nil
}

// stageAhead stages what the last request of a push carries. It leaves that request's step to
// be taken, and no earlier one, which would put older records over these.
func stageAhead(e *vfscore.Edit, req *pushRequest, blobs []vfscore.Blob, reply *pushReply) (staged bool, err error) {
	p, next, err := admit(e, req, reply)
	if err != nil || !next {
		return false, err
	}
	if err := req.staging().add(e, blobs, req.records); err != nil {
		return false, err
	}
	p.step, p.heard = req.step-1, time.Now().Unix()
	return true, e.SetNote(req.note(), codec.Encode(p.Fields))
}

func receive(e *vfscore.Edit, req *pushRequest, blobs []vfscore.Blob, ignore *gitignore.Rules) (reply pushReply, err error) {
	p, next, err := admit(e, req, &reply)
	if err != nil || !next {
		return reply, err
	}
	if err := req.staging().add(e, blobs, req.records); err != nil {
		return reply, err
	}
	if p.step, p.heard = max(p.step, req.step), time.Now().Unix(); req.commit {
		if err := apply(e, req, ignore, &reply); err != nil {
			return reply, err
		}
		p.result = reply
	}
	return reply, e.SetNote(req.note(), codec.Encode(p.Fields))
}

func apply(e *vfscore.Edit, req *pushRequest, ignore *gitignore.Rules, reply *pushReply) error {
	behind, err := e.ChangedSince(req.since)
	if err != nil {
		return err
	}
	result, err := reconcile(e, req.staging().records(e), req.sender(), ignore)
	if err != nil {
		return err
	}
	reply.mark, reply.applied, reply.level = e.Mark(), true, result.exact && !behind
	reply.conflicts = reportable(result.conflicts)
	return req.staging().drop(e)
}

// moment is a time, in seconds since 1970.
type moment int64

func (m *moment) Fields(c *codec.Codec) { codec.Number(c, m) }

// sweep drops what mirrors have left for too long. Sandboxes vanish without a word.
func sweep(e *vfscore.Edit, now time.Time) error {
	last, err := codec.ReadNote[moment](e, sweptNote)
	if err != nil || now.Sub(time.Unix(int64(last), 0)).Abs() < sweepEvery {
		return err
	}
	last = moment(now.Unix())
	if err := e.SetNote(sweptNote, codec.Encode(last.Fields)); err != nil {
		return err
	}
	return codec.EachNote(e, peerNotes, func(_ string, p *peer) error {
		life := stagedLife
		if p.result.applied {
			life = peerLife
		}
		if now.Sub(time.Unix(p.heard, 0)) < life {
			return nil
		}
		return errors.Join(p.staging().drop(e), e.SetNote(p.note(), nil))
	})
}
