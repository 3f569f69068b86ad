package store

import (
	"math/rand/v2"
	"os"
	"time"
)

// lastWritten returns when the file at path or its log was last written, or now if there is none.
func lastWritten(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Now()
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 && log.ModTime().After(info.ModTime()) {
		return log.ModTime()
	}
	return info.ModTime()
}

// Modified returns the time of the last Touch, or else the one that the file had when it was opened.
func (s *Store) Modified() time.Time {
	return time.Unix(0, s.modified.Load()).Truncate(time.Millisecond)
}

// Touch says that a transaction has changed what the workspace holds, and was not only upkeep.
func (s *Store) Touch() { s.modified.Store(time.Now().UnixNano()) }

// stampModified gives a file that has been written that time, which then tells it while the workspace is closed.
// The digits below the millisecond are new each time: whoever compares sizes and times to see whether
// the bytes have changed, as a replica does, must notice upkeep too.
func (s *Store) stampModified() {
	if info, err := os.Stat(s.path); err == nil && os.SameFile(info, s.files[s.path]) && !info.ModTime().Equal(s.written) {
		_ = os.Chtimes(s.path, time.Time{}, s.Modified().Add(rand.N(time.Millisecond))) // only the file's owner may
	}
}
