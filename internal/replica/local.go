package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/vfscore"
)

const (
	tagSuffix     = "-replica"
	partialSuffix = "-restoring"
)

// tag lies beside a workspace's file, and says how that is related to the bucket.
type tag struct {
	Location string `json:"location"`
	ID       string `json:"id"`
	// The file continues the state that Base wrote, under Claim and Term.
	Base  string `json:"base"`
	Claim string `json:"claim"`
	Term  uint32 `json:"term"`
	// Closed is set if the bucket had all its changes when it was closed.
	Closed *closedTag `json:"closed,omitempty"`
}

type closedTag struct {
	// Size is -1 if nothing is known of the file, as when it was replaced while it was open.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	// The file is the state with this stamp, but for Pages, which upkeep wrote as it closed.
	Stamp string   `json:"stamp"`
	Pages []uint32 `json:"pages"`
}

// localCopy is what a home has of a workspace.
type localCopy struct {
	path   string
	exists bool
	tag    tag // zero if it has never been replicated
	// clean says that it has nothing that the bucket was not given.
	clean bool
}

func inspect(path string) (localCopy, error) {
	c := localCopy{path: path}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	c.exists = true
	text, err := os.ReadFile(path + tagSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	if err := json.Unmarshal(text, &c.tag); err != nil {
		return c, fmt.Errorf("%s is damaged: move %s out of its folder, and the bucket's copy will be used: %w", path+tagSuffix, path, err)
	}
	log, err := os.Stat(path + "-wal")
	c.clean = c.tag.Closed != nil && c.tag.Closed.Size == info.Size() && c.tag.Closed.Modified == info.ModTime().UnixNano() &&
		(errors.Is(err, fs.ErrNotExist) || err == nil && log.Size() == 0)
	return c, nil
}

// current says whether nobody has changed the workspace since this copy last had it.
func (c localCopy) current(h head) bool {
	return c.exists && c.tag.ID == h.ID && (h.State.Author == c.tag.Base || h.State.Author == c.tag.Claim)
}

// openAsFound opens a copy that may not be the one to go on from. A change would give
// it a revision above the bucket's, and it would then pass for the newer.
func openAsFound(path string) (*vfscore.Workspace, error) {
	return vfscore.Open(path, vfscore.Options{KeepFormat: true, KeepUnnamed: true})
}

// errUnfit is of a file that is not what its tag says.
var errUnfit = errors.New("this machine's copy cannot be used")

// vet fails with errUnfit if sending a current copy would destroy what the bucket has. Only a
// backup, put in the place of a closed copy, may be behind: a disk's snapshot brings its own tag.
func (c localCopy) vet(ctx context.Context, stored state) error {
	var report vfscore.Report
	var has vfscore.Edition
	ws, err := openAsFound(c.path)
	if err == nil {
		if has, err = ws.Edition(); err == nil {
			report, err = ws.Check(ctx)
		}
		err = errors.Join(err, ws.Close())
	}
	switch {
	case errors.Is(err, vfscore.ErrDamaged), errors.Is(err, vfscore.ErrForeign), hasLost(report):
		return fmt.Errorf("%w: it is damaged", errUnfit)
	case err != nil:
		return err
	case has.ID != stored.Workspace:
		return fmt.Errorf("%w: it is another workspace", errUnfit)
	case has.Rev < stored.Rev && c.tag.Closed == nil:
		return fmt.Errorf("%w: it has gone back to revision %d, and the bucket has %d", errUnfit, has.Rev, stored.Rev)
	}
	return nil
}

// hasLost says whether a check has found damage that reads do not put right. A commit
// that fails, as on a full disk, is none: the journal keeps its changes.
func hasLost(report vfscore.Report) bool {
	return slices.ContainsFunc(report.Problems, func(p vfscore.Problem) bool { return !p.Mended && !p.Uncommitted })
}

// explain words the failure to replace an unfit copy. If that is from damage, neither copy can mend the other.
func (c localCopy) explain(unfit, failure error) error {
	damage, ok := errors.AsType[*damagedError](failure)
	if !ok {
		return failure
	}
	return fmt.Errorf("%w in the bucket (%s: %s), and %w; the bucket keeps all that it had: put back an older version of that object; "+
		"or copy %s out of its folder, and 'durafs export' rescues all that is readable in that copy", vfscore.ErrDamaged, damage.object, damage.fault, unfit, c.path)
}

// LeftOpen says whether the copy at path may have changes that it had no time to send.
func (s *Store) LeftOpen(path string) bool {
	c, _ := inspect(path)
	return c.tag.Location == s.String() && c.tag.Closed == nil
}

// HasCopy says whether the file at path has been replicated here.
func (s *Store) HasCopy(path string) bool {
	c, _ := inspect(path)
	return c.tag.Location == s.String()
}

// Adoptable fails for a closed file that is not to be sent unasked: one that is no workspace, and a copy from
// another replica, which may be outdated, and which a daemon with a mistyped prefix must not part from that.
func Adoptable(path string) error {
	c, err := inspect(path)
	if err != nil {
		return err
	} else if c.tag.Location != "" {
		return fmt.Errorf("it is a copy from %s: if that copy is current, 'durafs flush' moves it to this replica", c.tag.Location)
	}
	ws, err := openAsFound(path)
	if err != nil {
		return err
	}
	return ws.Close()
}

// RefuseCopy fails if the file at path is a copy of a replicated workspace. Changes made
// to that without the lease would part it from the bucket.
func RefuseCopy(path string) error {
	if c, _ := inspect(path); c.tag.Location != "" {
		return fmt.Errorf("%w: %s is replicated to %s: use it by name, from a daemon that was started with DURAFS_REPLICA=%[3]s; "+
			"or remove %s to part it from the bucket for good", vfscore.ErrLocked, path, c.tag.Location, path+tagSuffix)
	}
	return nil
}

// discard gets a copy out of the way. It is kept unless the bucket was given all that it has,
// and has gone on from there: a head that was put back may be older.
func (s *Store) discard(name string, c localCopy, h head) error {
	if !c.exists {
		return nil
	}
	if !c.clean || c.tag.ID != h.ID || !h.Deleted && h.State.Term <= c.tag.Term {
		return s.setAside(c.path, s.asidePath(name))
	}
	return removeCopy(c.path)
}

// removeCopy removes the tag last, so that no copy is ever taken for a workspace of its own.
func removeCopy(path string) error {
	err := vfscore.Remove(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(path + tagSuffix) // a tag without a file means nothing
	}
	return err
}

func (s *Store) asidePath(name string) string {
	return filepath.Join(s.opts.Unsent, name+"-"+time.Now().UTC().Format("20060102T150405.000")+".db")
}

func (s *Store) setAside(path, to string) error {
	// This moves its log into it, so that one rename takes everything. A damaged one is moved as it is.
	if ws, err := openAsFound(path); err == nil {
		if err := ws.Close(); err != nil {
			return err
		}
	} else if errors.Is(err, vfscore.ErrLocked) {
		return err
	}
	if err := os.MkdirAll(s.opts.Unsent, 0o700); err != nil {
		return err
	}
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := durable.Rename(path+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(path + tagSuffix) // a tag without a file means nothing
	s.log.Warn("set aside a copy that may have changes which the bucket lacks: 'durafs export' takes its path", "workspace", path, "copy", to)
	return nil
}
