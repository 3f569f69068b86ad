package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// CookieKey reads the bytes that names are hashed with. They are the id, unless the file is a clone.
func (r Reader) CookieKey() (key []byte, err error) {
	found, err := r.c.first(`SELECT value FROM vfs_meta WHERE key = 'cookie_key'`, nil, &key)
	if err != nil || found {
		return key, err
	}
	return r.ID()
}

// Clone writes the bytes of a closed workspace to a new file, which gets an id of its own and no epoch.
func Clone(from io.Reader, path string) (err error) {
	held, err := lock(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.unlock()) }()
	if fileSize(path+"-wal") > 0 {
		return errStrayLog(path + "-wal")
	}
	building := path + "-new"
	defer os.Remove(building)
	to, err := os.OpenFile(building, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return hostError(err)
	}
	_, err = io.Copy(to, from) // between files, this shares the blocks if the file system can
	if err := errors.Join(err, to.Close()); err != nil {
		return hostError(err)
	}
	if err := build(building, "", (*Tx).renew); err != nil {
		return err
	}
	return publish(building, path)
}

func (tx *Tx) renew() error {
	id := make([]byte, 16)
	rand.Read(id)
	return errors.Join(
		tx.c.exec(`INSERT OR IGNORE INTO vfs_meta SELECT 'cookie_key', value FROM vfs_meta WHERE key = 'id'`),
		tx.c.exec(`UPDATE vfs_meta SET value = ? WHERE key = 'id'`, id),
		tx.c.exec(`UPDATE vfs_refs SET created = ? WHERE origin = ''`, time.Now().UnixNano()),
		tx.c.exec(`DELETE FROM vfs_epochs`),
	)
}

// Move renames a workspace that nobody has open, with the log that a crash may have left. It replaces nothing.
func Move(from, to string) (err error) {
	for _, path := range []string{from, to} {
		held, lockErr := lock(path)
		if lockErr != nil {
			return lockErr
		}
		defer func() { err = errors.Join(err, held.unlock()) }()
	}
	if _, err := identify(from); err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	if err := linkLog(from+"-wal", to+"-wal"); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		_ = os.Remove(to + "-wal")
		return hostError(err)
	}
	if err := syncPath(filepath.Dir(to)); err != nil {
		return err
	}
	for _, suffix := range []string{"-wal", "-shm", rewriting + "-journal", rewriting} {
		_ = os.Remove(from + suffix) // most are not there
	}
	return syncPath(filepath.Dir(from))
}

// linkLog gives a log a second name, so that it lies beside its file both before and after that is renamed.
func linkLog(from, to string) error {
	if there, err := os.Stat(to); err == nil && there.Size() > 0 {
		if log, err := os.Stat(from); err == nil && os.SameFile(log, there) {
			return nil // a move was cut short
		}
		return errStrayLog(to)
	}
	if fileSize(from) == 0 {
		return nil
	}
	_ = os.Remove(to) // it is empty, if it is there
	if err := os.Link(from, to); err != nil {
		return hostError(err)
	}
	return syncPath(filepath.Dir(to))
}

func errStrayLog(log string) error {
	return fmt.Errorf("%s holds the last changes of a workspace that was here: move it beside that workspace's file, or remove it", log)
}
