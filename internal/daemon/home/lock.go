package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func (h Dir) runLock() string { return filepath.Join(h.State(), "run.lock") }

// TryRunLock returns the daemon's lock, held until it is closed; or nil if another process has it.
func (h Dir) TryRunLock() (*os.File, error) { return tryLock(h.runLock()) }

// TryStartLock is the same for the lock of a command that may start a daemon.
func (h Dir) TryStartLock() (*os.File, error) { return tryLock(filepath.Join(h.State(), "start.lock")) }

// TrySuccessorLock is the same for the lock by which a daemon in the foreground asks one in the background to make way.
func (h Dir) TrySuccessorLock() (*os.File, error) {
	return tryLock(filepath.Join(h.State(), "successor.lock"))
}

// HasSuccessor says whether another process has that lock.
func (h Dir) HasSuccessor() bool {
	lock, err := h.TrySuccessorLock()
	if lock != nil {
		_ = lock.Close() // it was not written
	}
	return lock == nil && err == nil
}

// tryLock returns the file at path, locked until it is closed; or nil if another
// process has the lock.
func tryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}

// Running reports whether a daemon is alive, whether or not it answers.
func (h Dir) Running() (bool, error) {
	lock, err := tryLock(h.runLock())
	if lock == nil {
		return err == nil, err
	}
	return false, lock.Close()
}

// HasRunLock says whether a lock is still the home's. It is not once the home has been removed,
// and perhaps made again for another daemon.
func (h Dir) HasRunLock(lock *os.File) bool {
	held, err := lock.Stat()
	named, namedErr := os.Stat(h.runLock())
	return err == nil && namedErr == nil && os.SameFile(held, named)
}

// LastPID is that of the home's latest daemon, which may have ended; or 0.
func (h Dir) LastPID() int {
	text, _ := os.ReadFile(h.runLock())
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}
