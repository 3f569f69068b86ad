package server

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

func changeRoutes() []route {
	return []route{
		{"GET /v1/workspaces/{ws}/changes", tokens.Read, serveChanges, "since epoch follow", lenient},
		{"POST /v1/workspaces/{ws}/sync/open", tokens.Read, serveSyncOpen, "create", lenient},
		{"POST /v1/workspaces/{ws}/sync/pull", tokens.Read, serveSync(sync.OpPull), "", lenient},
		{"POST /v1/workspaces/{ws}/sync/fetch", tokens.Read, serveSync(sync.OpFetch), "", lenient},
		{"POST /v1/workspaces/{ws}/sync/wait", tokens.Read, serveSync(sync.OpWait), "", lenient},
		{"POST /v1/workspaces/{ws}/sync/push", tokens.Write, serveSync(sync.OpPush), "", lenient},
	}
}

const (
	maxListings = 2
	// heartbeat is how often an idle feed repeats its checkpoint, so that proxies
	// keep the connection, and each end notices when the other has gone.
	heartbeat = 25 * time.Second
)

// feedLine is a line of the change feed: a path, or a checkpoint.
type feedLine struct {
	Type  string         `json:"type"` // a kind of node, "deleted" or "checkpoint"
	Rev   uint64         `json:"rev"`
	Epoch string         `json:"epoch,omitempty"`
	Path  rawtext.String `json:"path,omitempty"`
	// Fresh says of a folder that all it holds is listed too.
	Fresh  bool           `json:"fresh,omitempty"`
	Mode   string         `json:"mode,omitempty"`
	Size   *int64         `json:"size,omitempty"`
	Mtime  time.Time      `json:"mtime,omitzero"`
	Target rawtext.String `json:"target,omitempty"`
}

// feed is one client's place in a tree's changes.
type feed struct {
	Visit
	c       *call
	at      vfscore.Mark // without an Epoch, its Rev is taken on trust
	fromNow bool
}

func serveChanges(c *call) error {
	f, follow := &feed{c: c, fromNow: c.query.Get("since") == "now"}, c.flag("follow")
	if !f.fromNow {
		f.at.Rev = uint64(c.number("since", 0))
	}
	var err error
	if f.at.Epoch, err = strconv.ParseUint(c.text("epoch", "0"), 16, 64); err != nil {
		c.reject("epoch must be that of a checkpoint")
	}
	return c.visit(func(ctx context.Context, v Visit) error {
		f.Visit = v
		err := f.catchUp(ctx)
		for follow && err == nil {
			err = f.next(ctx)
		}
		return err
	})
}

func (f *feed) next(ctx context.Context) error {
	if err := http.NewResponseController(f.c.w).Flush(); err != nil {
		return err
	}
	quiet, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	err := f.Tree.Await(quiet, f.at.Rev)
	if err := f.c.readmit(); err != nil {
		return err
	}
	switch {
	case err == nil:
		return f.catchUp(ctx)
	case errors.Is(quiet.Err(), context.DeadlineExceeded):
		return json.NewEncoder(f.c.stream(api.MediaLines)).Encode(f.checkpoint())
	default:
		return err
	}
}

// catchUp writes the listing aside before it sends any, since an Instant that
// waited for a slow client would keep the workspace's log growing.
func (f *feed) catchUp(ctx context.Context) error {
	listing := &spool{dir: filepath.Dir(f.Workspace.Path())}
	defer listing.close()
	out := bufio.NewWriterSize(listing, piece)
	if err := f.list(ctx, json.NewEncoder(out)); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := io.Copy(f.c.stream(api.MediaLines), listing.reader())
	return err
}

func (f *feed) list(ctx context.Context, out *json.Encoder) error {
	if err := f.c.budgets.listings.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.c.budgets.listings.Release(1)
	in, err := f.Tree.Instant()
	if err != nil {
		return err
	}
	defer in.Close()
	since, err := f.start(in)
	if err != nil {
		return err
	}
	changes, err := in.Changes(ctx, since, nil)
	if err != nil {
		return err
	}
	// A folder before what it holds, so that a client can act on each line in turn.
	slices.SortFunc(changes, func(a, b vfscore.Changed) int { return cmp.Compare(a.Path, b.Path) })
	for _, change := range changes {
		line, err := lineOf(in, change, since)
		if err == nil {
			err = cmp.Or(ctx.Err(), out.Encode(line))
		}
		if err != nil {
			return err
		}
	}
	f.at, f.fromNow = in.Mark(), false
	return out.Encode(f.checkpoint())
}

// start returns the revision to list from. That is 0 for a client that has seen
// changes which this workspace has not, as after a backup was put back.
func (f *feed) start(in *vfscore.Instant) (uint64, error) {
	if f.fromNow {
		return in.Mark().Rev, nil
	}
	shared, err := in.Mark().Rev, error(nil)
	if f.at.Epoch != 0 {
		shared, err = in.Shared(f.at)
	}
	if shared < f.at.Rev {
		return 0, err
	}
	return f.at.Rev, err
}

func (f *feed) checkpoint() feedLine {
	return feedLine{Type: "checkpoint", Rev: f.at.Rev, Epoch: fmt.Sprintf("%016x", f.at.Epoch)}
}

func lineOf(in *vfscore.Instant, change vfscore.Changed, since uint64) (feedLine, error) {
	line := feedLine{Type: "deleted", Rev: change.Rev, Path: rawtext.String("/" + change.Path)}
	if change.Kind == 0 {
		return line, nil
	}
	state, err := in.Load(change)
	line.Type, line.Fresh = state.Kind.String(), state.Kind == vfscore.KindDir && change.Placed > since
	line.Mode, line.Mtime, line.Target = fmt.Sprintf("%04o", state.Perm), time.Unix(0, state.Mtime).UTC(), rawtext.String(state.Target)
	if state.Kind == vfscore.KindFile {
		line.Size = &state.Size
	}
	return line, err
}
