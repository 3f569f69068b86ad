package vfscore

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Errors of a workspace as a whole. They arrive wrapped, with details.
var (
	// ErrDamaged means that the file's contents are not what was written.
	ErrDamaged = store.ErrDamaged
	// ErrForeign means that the file is not a workspace. It is left as it is.
	ErrForeign = store.ErrForeign
	// ErrNewerFormat means that a later release stored the workspace.
	ErrNewerFormat = store.ErrNewerFormat
	// ErrLocked means that the workspace has another owner.
	ErrLocked = store.ErrLocked
	// ErrNoSpace means that the disk is full. Deleting snapshots, branches and the files that no other tree has still works.
	ErrNoSpace = store.ErrNoSpace
	// ErrQuota means that the workspace is at its quota. It matches ErrNoSpace.
	ErrQuota error = &refined{"the workspace's quota has no room for this: delete files or snapshots, or raise it with 'durafs quota'", ErrNoSpace}
)

// Errors of single operations, beside [fs.ErrNotExist], [fs.ErrExist],
// [fs.ErrPermission], [fs.ErrClosed], and [fs.ErrInvalid] for an argument that
// makes no sense for the node.
var (
	// ErrStale means that no node has the inode number. It matches fs.ErrNotExist.
	ErrStale error = &refined{"the file no longer exists", fs.ErrNotExist}
	// ErrNotPermitted means that only the owner or root may do this, or that
	// nobody may. It matches fs.ErrPermission.
	ErrNotPermitted error = &refined{"operation not permitted", fs.ErrPermission}
	// ErrNotDir means that a folder was needed.
	ErrNotDir = errors.New("not a folder")
	// ErrIsDir means that a folder will not do.
	ErrIsDir = errors.New("is a folder")
	// ErrNotEmpty means that a folder still has entries.
	ErrNotEmpty = errors.New("the folder is not empty")
	// ErrReadOnly means that the tree, or this view of it, takes no changes.
	ErrReadOnly = errors.New("read-only file system")
	// ErrNameTooLong means that a name, a path or a symlink's target is past its limit.
	ErrNameTooLong = errors.New("name too long")
	// ErrLoop means that a path leads through too many symlinks.
	ErrLoop = errors.New("too many levels of symbolic links")
	// ErrTooLarge means that a file would grow past MaxFileSize.
	ErrTooLarge = errors.New("file too large")
	// ErrNoData means that a seek found nothing before the end of the file.
	ErrNoData = errors.New("no data past this offset")
	// ErrNoXattr means that the node has no such extended attribute.
	ErrNoXattr = errors.New("no such attribute")
	// ErrXattrLimit means that an extended attribute is past a limit.
	ErrXattrLimit = errors.New("extended attributes too large")
)

var (
	errCycle     = &refined{"the workspace is damaged: folders form a cycle: run durafs check", ErrDamaged}
	errChunkSize = &refined{"a chunk has from 1 byte to 512 KiB", fs.ErrInvalid}
)

// refined is a special case of a standard error.
type refined struct {
	text    string
	general error
}

func (e *refined) Error() string { return e.text }
func (e *refined) Unwrap() error { return e.general }

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// absent is [fs.ErrNotExist] for something that is not a file.
type absent struct{ what, text string }

func (e *absent) Error() string { return e.text }
func (e *absent) Unwrap() error { return fs.ErrNotExist }

// Missing says what kind of thing is not there.
func (e *absent) Missing() string { return e.what }
