package filetools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

// setID is the bits of a mode that lend a file's owner or group. A copy has another owner, and so loses them.
const setID = 0o6000

const copyTries = 8

// Copy copies a file or a folder to the path to, or into that if it is a folder, in one step. source is view itself,
// or a view of another tree of its workspace. The copy shares the chunks of the original, and has its modes and
// extended attributes. A symlink is followed only if from names it. A file may replace a file, unless noReplace is set.
func Copy(ctx context.Context, source *billyfs.FS, from string, view *billyfs.FS, to string, noReplace bool) (Info, error) {
	info, err := copyTree(ctx, source, from, view, to, noReplace)
	return info, pathError("cp", from+" to "+to, err)
}

func copyTree(ctx context.Context, source *billyfs.FS, from string, view *billyfs.FS, to string, noReplace bool) (Info, error) {
	top, err := source.Resolve(from, true)
	if err != nil {
		return Info{}, err
	}
	if to, err = destination(view, to, path.Base(path.Clean("/"+from)), top.Kind); err != nil {
		return Info{}, err
	}
	if top.Attached {
		return copyAttached(ctx, source, top, view, to, noReplace)
	}
	for range copyTries {
		if err = copyOnce(ctx, source, from, view, to, noReplace); err == nil {
			return Stat(view, to, true)
		} else if !errors.Is(err, errOvertaken) {
			return Info{}, err
		}
	}
	return Info{}, api.Errorf(api.CodeBusy, "others keep changing the files, so nothing was copied: try again, or copy from a snapshot")
}

// errOvertaken means that a chunk of the original, or the folder for the copy, has gone since it was seen.
var errOvertaken = errors.New("the tree has changed")

func copyOnce(ctx context.Context, source *billyfs.FS, from string, view *billyfs.FS, to string, noReplace bool) error {
	var nodes []copied
	err := source.Instant(from, true, func(in *vfscore.Instant, whole string) (err error) {
		nodes, err = collect(ctx, in, whole, "", nil)
		return err
	})
	if err != nil {
		return err
	}
	var refusal error // is no failure of the transaction, which also commits others' changes
	err = view.Edit(to, true, func(e *vfscore.Edit, whole string) error {
		if refusal = mayReplace(e, whole, &nodes[0].state, noReplace); refusal != nil {
			return nil //nolint:nilerr // it is in refusal
		}
		if err := putAll(e, whole, nodes); !vanished(err) {
			return err
		}
		return errOvertaken
	})
	return cmp.Or(err, refusal)
}

// copied is a node of the original, with its path from the top: empty, or starting with a slash.
type copied struct {
	path  string
	state vfscore.State
}

// collect adds the node at top+below, and all that is under it, to nodes. Parents come first.
func collect(ctx context.Context, in *vfscore.Instant, top, below string, nodes []copied) ([]copied, error) {
	if len(below) > maxPath {
		return nil, vfscore.ErrNameTooLong
	}
	whole := strings.TrimPrefix(top+below, "/")
	state, err := in.State(whole)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if state.Attached {
		return nil, errAttachedFolder
	}
	switch state.Link = 0; state.Kind {
	case 0:
		return nil, fs.ErrNotExist // it has just been moved
	case vfscore.KindDir:
	default:
		state.Perm &^= setID
		return append(nodes, copied{below, state}), nil
	}
	nodes = append(nodes, copied{below, state})
	entries, err := in.List(whole)
	for i := 0; i < len(entries) && err == nil; i++ {
		nodes, err = collect(ctx, in, top, below+"/"+entries[i].Name, nodes)
	}
	return nodes, err
}

// mayReplace checks that a copy can take a path. A file that is there is to keep its other names.
func mayReplace(e *vfscore.Edit, whole string, fresh *vfscore.State, noReplace bool) error {
	old, err := e.State(whole)
	switch fresh.Link = old.Link; {
	case err != nil, old.Kind == 0:
		return err
	case noReplace:
		return fs.ErrExist
	case old.Kind != vfscore.KindFile || fresh.Kind != vfscore.KindFile:
		return fmt.Errorf("%w, and a copy replaces only a file with a file: remove it first, or choose another name", fs.ErrExist)
	}
	return nil
}

func putAll(e *vfscore.Edit, top string, nodes []copied) error {
	now := time.Now().UnixNano()
	for _, node := range nodes {
		node.state.Atime, node.state.Mtime = now, now
		if err := e.Put(top+node.path, node.state); err != nil {
			return err
		}
	}
	return touchParent(e, top)
}

// touchParent gives the folder above a path the time of now, which a transaction leaves to its caller.
func touchParent(e *vfscore.Edit, whole string) error {
	parent := whole[:max(strings.LastIndexByte(whole, '/'), 0)]
	state, err := e.State(parent)
	if err != nil {
		return err
	}
	state.Mtime = time.Now().UnixNano()
	return e.Put(parent, state)
}
