package vfscore

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// Clone makes a new workspace at path out of the file of one that is closed, in the newest format, and has never been synced.
// It has all that the other has. But unlike a backup it has an identity of its own, so no mirror or replica takes it for the other.
func Clone(closed io.Reader, path string) error {
	if err := store.Clone(closed, path); err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	return nil
}

// Move renames a workspace that is not open, within one file system. A crash leaves it whole, under one of the names.
// It refuses a file that is not a workspace, and fails with [fs.ErrExist] if the new name is taken.
func Move(from, to string) error {
	if err := store.Move(from, to); err != nil {
		return fmt.Errorf("move %s: %w", from, err)
	}
	return nil
}

// Version returns a text that another Instant has only if it reads the same files, even after a backup was put back.
// A change to another tree leaves it the same.
func (in *Instant) Version() (string, error) {
	if _, err := in.ChangedSince(0); err != nil {
		return "", err
	}
	epoch, err := in.in.EpochOf(in.last)
	sum := sha256.Sum256(fmt.Appendln(nil, in.identity, in.ref.Born, in.last, epoch))
	return fmt.Sprintf("%x", sum[:16]), err
}

// Owner returns who owns what a path holds, which its [State] does not say.
func (in *Instant) Owner(path string) (uid, gid uint32, err error) {
	n, err := in.find(path)
	if err != nil {
		return 0, 0, err
	} else if n == nil {
		return 0, 0, fs.ErrNotExist
	}
	return uint32(n.UID), uint32(n.GID), nil
}
