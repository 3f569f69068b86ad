package vfscore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// MainBranch is the branch that every workspace has.
const MainBranch = "main"

// Ref names one tree of a workspace: a branch, which takes changes, or a
// snapshot, which never changes. The zero Ref is the main branch.
//
// Several branches may each have a snapshot of one name. Snapshot alone then means the first that was made, and with
// Branch it means that branch's own. Snapshot may also be the name of a [Checkpoint].
type Ref struct {
	Branch, Snapshot string
}

// String returns "branch NAME", "snapshot NAME" or "checkpoint NAME". If both fields are set, "of branch NAME" follows.
func (r Ref) String() string {
	kind, name := r.key()
	if r.Branch != "" && r.Snapshot != "" {
		return kind + " " + r.Snapshot + " of branch " + r.Branch
	}
	return kind + " " + name
}

func (r Ref) kind() string {
	kind, _ := r.key()
	return kind
}

// key returns where the ref is stored. A snapshot whose name was taken is stored as NAME@BRANCH.
func (r Ref) key() (kind, name string) {
	if r.Snapshot == "" {
		return store.KindBranch, cmp.Or(r.Branch, MainBranch)
	}
	kind, name = store.KindSnapshot, r.Snapshot
	if strings.HasPrefix(name, store.CheckpointMark) {
		kind = store.KindCheckpoint
	}
	if r.Branch != "" {
		name += "@" + r.Branch
	}
	return kind, name
}

func refOf(kind, name string) Ref {
	if kind == store.KindSnapshot || kind == store.KindCheckpoint {
		snapshot, branch, _ := strings.Cut(name, "@")
		return Ref{Branch: branch, Snapshot: snapshot}
	}
	return Ref{Branch: name}
}

func (r Ref) normal() Ref { return refOf(r.key()) }

// originOf returns what a ref was made from, which is zero for main.
func originOf(row store.Ref) Ref {
	kind, name, _ := strings.Cut(row.Origin, " ")
	return refOf(kind, name)
}

// find reads the row of a ref that must exist.
func find(r store.Reader, ref Ref) (store.Ref, error) {
	row, found, err := r.Ref(ref.key())
	if err == nil && !found && ref.Branch != "" && ref.Snapshot != "" {
		row, found, err = r.Ref(Ref{Snapshot: ref.Snapshot}.key())
		found = found && originOf(row) == Ref{Branch: ref.Branch}
	}
	if err == nil && !found {
		err = &absent{ref.kind(), "there is no " + ref.String()}
	}
	return row, err
}

// checkFree checks that a name is well formed and free.
func checkFree(r store.Reader, kind, name string) error {
	plain := func(c rune) bool { return unicode.In(c, unicode.Letter, unicode.Mark, unicode.Digit) }
	first, _ := utf8.DecodeRuneInString(name)
	if len(name) > 128 || !plain(first) || strings.HasSuffix(name, ".db") ||
		strings.ContainsFunc(name, func(c rune) bool { return !plain(c) && !strings.ContainsRune("._-", c) }) {
		return &refined{fmt.Sprintf("%.140q cannot name a %s: use up to 128 letters, digits, '.', '_' and '-', "+
			"start with a letter or a digit, and do not end in .db", name, kind), fs.ErrInvalid}
	}
	_, taken, err := r.Ref(kind, name)
	if err == nil && taken {
		err = &refined{fmt.Sprintf("%s %s exists already: choose another name, or delete it first", kind, name), fs.ErrExist}
	}
	return err
}

// newRef starts the row of a ref.
func (h *history) newRef(kind, name string, origin store.Ref) store.Ref {
	return store.Ref{
		Kind: kind, Name: name, Layer: origin.Layer, Born: h.rev, Horizon: h.rev,
		Created: time.Now().UnixNano(), Origin: origin.Kind + " " + origin.Name,
	}
}

// Resolve returns the shortest Ref for a tree. That differs for a branch's own snapshot which is the first of its name.
func (w *Workspace) Resolve(ref Ref) (Ref, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return ref, fs.ErrClosed
	}
	row, err := find(w.store.Reader, ref)
	return refOf(row.Kind, row.Name), err
}

// Origin returns the branch that a tree was made from, by way of snapshots if need be. It fails with
// [fs.ErrNotExist] for main, and if that branch is gone.
func (w *Workspace) Origin(ref Ref) (branch string, err error) {
	err = w.readStore(func(r store.Reader) error {
		row, err := find(r, ref)
		born := int64(store.End)
		for err == nil && branch == "" {
			if row.Origin == "" {
				return &absent{"branch", ref.String() + " was not forked from another"}
			}
			origin := originOf(row)
			if row.Born > 0 { // a checkpoint's is no revision
				born = row.Born
			}
			row, err = find(r, origin)
			if errors.Is(err, fs.ErrNotExist) || row.Born >= born {
				return &absent{"branch", ref.String() + " came from " + origin.String() + ", which has been deleted"}
			}
			if row.Kind == store.KindBranch {
				branch = row.Name
			}
		}
		return err
	})
	return branch, err
}

// Tree returns a branch's tree, or a snapshot's, which is read-only. It fails
// with [fs.ErrNotExist] if there is none.
func (w *Workspace) Tree(ref Ref) (t *Tree, err error) {
	w.mu.Lock()
	t = w.trees[ref.normal()]
	w.mu.Unlock()
	if t != nil {
		return t, nil
	}
	err = w.withWriter(func() error {
		t, err = w.treeAsWriter(ref)
		return err
	})
	return t, err
}

// treeAsWriter opens a tree. Only the writer may, so that no view is read
// between a transaction that moves a ref and the refresh after it.
func (w *Workspace) treeAsWriter(ref Ref) (*Tree, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	row, err := find(w.store.Reader, ref)
	if err != nil {
		return nil, err
	}
	if t := w.trees[refOf(row.Kind, row.Name)]; t != nil {
		return t, nil
	}
	return w.openTree(row)
}

// RefInfo describes a branch or a snapshot.
type RefInfo struct {
	Ref
	Created time.Time
	// Origin is what it was made from, which may be gone. It is zero for main.
	Origin Ref
	// Nodes and LogicalBytes count its nodes and the sizes of its files.
	Nodes, LogicalBytes int64
	// UniqueBytes is the size of the content that no other branch or snapshot
	// has. A snapshot's leaves out what future merges need anyway.
	UniqueBytes int64
}

// Refs lists the branches and snapshots by name alone, oldest first.
func (w *Workspace) Refs() (refs []Ref, err error) {
	var rows []store.Ref
	err = w.readStore(func(r store.Reader) (err error) {
		rows, err = r.Refs()
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrClosed) {
		// A file that was moved takes no new connection, but the standing one works.
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.closed {
			return nil, fs.ErrClosed
		}
		rows, err = w.store.Refs()
	}
	for _, row := range rows {
		refs = append(refs, refOf(row.Kind, row.Name))
	}
	return refs, err
}

// Branches lists the branches, oldest first. Unlike Log it reads no tree, and leaves the sizes out.
func (w *Workspace) Branches() (list []RefInfo, err error) {
	err = w.readStore(func(r store.Reader) error {
		rows, err := r.Refs()
		for _, row := range rows {
			if row.Kind == store.KindBranch {
				list = append(list, RefInfo{Ref: Ref{Branch: row.Name}, Created: time.Unix(0, row.Created), Origin: originOf(row)})
			}
		}
		return err
	})
	return list, err
}

// Log commits, and describes the branches and snapshots, oldest first. It reads
// the row of every chunk.
func (w *Workspace) Log(ctx context.Context) (log []RefInfo, err error) {
	_ = w.catchUp() // on a full disk, this is how to find what to delete
	err = w.inspectStore(func(r store.Reader) error {
		rows, err := r.Refs()
		if err != nil {
			return err
		}
		unique, err := r.UniqueBytes(ctx, rows)
		if err != nil {
			return err
		}
		for i, row := range rows {
			top, err := r.Totals(row.Layer)
			if err != nil {
				return err
			}
			log = append(log, RefInfo{refOf(row.Kind, row.Name), time.Unix(0, row.Created), originOf(row), top.Nodes, top.Bytes, unique[i]})
		}
		return nil
	})
	return log, err
}
