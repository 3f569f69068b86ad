package runs

import (
	"context"
	"errors"

	"github.com/coder/websocket"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/mirrors"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/remote"
	"github.com/durafs/durafs/vfscore"
)

// TakeOffer returns what takes the connection of a mirror elsewhere, which offers to be a tree's backend.
func (r *Runs) TakeOffer(ref api.Ref, backend string, allowed func(runner.Spec) error) (func(*websocket.Conn), error) {
	path, err := r.workspaces.FileOf(ref)
	return func(conn *websocket.Conn) {
		r.offers.Offer(remote.Key{Path: path, Tree: ref.Tree, Backend: backend}, conn, allowed)
	}, err
}

// ServeOffer implements mirrors.Backend. It is the other end of TakeOffer.
func (r *Runs) ServeOffer(ctx context.Context, offer mirrors.Offer) {
	run := func(ctx context.Context, spec runner.Spec, fork string, job runner.Job, ready func() error) (runner.Outcome, error) {
		request := offer.Request()
		switch {
		case request.ReadOnly && !spec.ReadOnly:
			return runner.Outcome{}, notStarted(ctx, errors.New("the backend can write, and the mirror is read-only"))
		case fork != "":
			return r.runOnFork(ctx, request, fork, spec, job, ready)
		}
		return r.native.runIn(ctx, offer.Dir, "", offer.Round, spec, job, ready)
	}
	remote.Sandbox{Log: r.native.log.With("mirror", offer.Dir), Dial: offer.Dial, Run: run}.Serve(ctx)
}

// runOnFork makes a first copy for the one run, so that the mirror's own folder sees nothing of one that fails.
func (r *Runs) runOnFork(ctx context.Context, like api.MirrorRequest, fork string, spec runner.Spec, job runner.Job, ready func() error) (runner.Outcome, error) {
	name, _ := api.SplitRef(string(like.Workspace))
	like.Workspace = rawtext.String(api.Ref{Name: name, Tree: vfscore.Ref{Branch: fork}}.String())
	like.AllowOther = false
	dir, err := r.sites.newFolder(like.Via != api.ViaDir)
	if err != nil {
		return runner.Outcome{}, notStarted(ctx, err)
	}
	round, err := r.sites.mirror(ctx, dir, like)
	if err != nil {
		return runner.Outcome{}, notStarted(ctx, err)
	}
	outcome, err := r.native.runIn(ctx, dir, "", round, spec, job, ready)
	if err == nil && outcome.Exit == 0 {
		r.sites.closeFolder(ctx, dir)
	} else {
		r.sites.dropFolder(ctx, dir)
	}
	return outcome, err
}
