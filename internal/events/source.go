package events

import (
	"fmt"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

// keptText is how many characters of a run's source and of its error an event has.
const keptText = 200

// Source adds the events of one workspace to a Log. Its methods never wait. Without a Log or a Workspace, they do nothing.
type Source struct {
	Log       *Log
	Workspace string
	// Private keeps its events from all tokens.
	Private bool
}

func (s Source) add(e api.Event) {
	if s.Log != nil && s.Workspace != "" {
		e.Workspace = s.Workspace
		s.Log.add(&Entry{Event: e, Private: s.Private})
	}
}

// Created says that the workspace has come to exist.
func (s Source) Created() { s.add(api.Event{Type: api.EventWorkspaceCreated}) }

// Deleted says that it has gone, with all its trees.
func (s Source) Deleted() { s.add(api.Event{Type: api.EventWorkspaceDeleted}) }

// Replaced says that it may have changed in ways that no event has told of.
func (s Source) Replaced() { s.add(api.Reset(api.ResetReplaced)) }

// Notify is for vfscore.Options.
func (s Source) Notify(n vfscore.Notice) {
	e := api.Event{Type: typeOf(n), Branch: n.Ref.Branch, Snapshot: n.Ref.Snapshot}
	if n.Kind != vfscore.TreeDeleted {
		e.TreeState = &api.TreeState{Rev: n.Mark.Rev, Epoch: fmt.Sprintf("%016x", n.Mark.Epoch), Nodes: n.Nodes, LogicalBytes: n.LogicalBytes}
	}
	if n.Kind == vfscore.TreeMade {
		e.From = s.Workspace + api.Selector(n.Origin)
	}
	s.add(e)
}

func typeOf(n vfscore.Notice) string {
	switch isBranch := n.Ref.Snapshot == ""; {
	case n.Kind == vfscore.TreeChanged:
		return api.EventTreeChanged
	case n.Kind == vfscore.TreeMade && isBranch:
		return api.EventBranchCreated
	case n.Kind == vfscore.TreeMade:
		return api.EventSnapshotCreated
	case isBranch:
		return api.EventBranchDeleted
	default:
		return api.EventSnapshotDeleted
	}
}

// Ran says that a run on a tree has started or ended, as its record has it.
func (s Source) Ran(tree api.Tree, r api.RunRecord) {
	r.Source, r.Error = startOf(r.Source), startOf(r.Error)
	r.Result, r.Conflicts, r.Confinement.Gaps = nil, nil, nil
	e := api.Event{Type: api.EventRunEnded, Branch: tree.Branch, Snapshot: tree.Snapshot, Run: &r}
	if r.State == api.StateRunning {
		e.Type = api.EventRunStarted
	}
	if tree == (api.Tree{}) {
		e.Branch = api.MainBranch
	}
	s.add(e)
}

func startOf(text rawtext.String) rawtext.String {
	return rawtext.String(fmt.Sprintf("%.*s", keptText, string(text)))
}
