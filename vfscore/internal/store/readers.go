package store

import (
	"errors"
	"fmt"
	"slices"
)

// blobReaders is how many blobs can be read at once.
const blobReaders = 3

// The sizes of the readers' page caches, in KiB.
const (
	rowCache  = 2048
	blobCache = 256
)

// dialReaders connects the reader of rows and the first of blobs. They open the
// files now, and so go on working if those are moved.
func (s *Store) dialReaders() (err error) {
	s.loan = s.writer.db.Lend()
	if s.c, err = s.dialReader(rowCache); err != nil {
		return err
	}
	_, err = s.dialReader(blobCache)
	return err
}

// dialReader is for a caller who holds readersMu, or is opening the store.
func (s *Store) dialReader(cacheKiB int) (*conn, error) {
	c, err := s.redialToRead(fmt.Sprintf("cache_size(-%d)", cacheKiB))
	if err != nil {
		return nil, err
	}
	if _, err := c.number(`PRAGMA schema_version`); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.standing = &standing{writes: &s.writes}
	s.readers = append(s.readers, c)
	return c, nil
}

// takeBlobReader returns nil once the store is closed. The caller sends the reader back to s.idle.
func (s *Store) takeBlobReader() *conn {
	select {
	case c := <-s.idle:
		return c
	default:
	}
	if c := s.addBlobReader(); c != nil {
		return c
	}
	return <-s.idle
}

// addBlobReader returns nil if there are enough, or if no more can be had.
func (s *Store) addBlobReader() *conn {
	s.readersMu.Lock()
	defer s.readersMu.Unlock()
	if !s.mayAddReaders || len(s.readers) > blobReaders {
		return nil
	}
	c, _ := s.dialReader(blobCache) // those that there are will do
	return c
}

func (s *Store) allReaders() []*conn {
	s.readersMu.Lock()
	defer s.readersMu.Unlock()
	return slices.Clone(s.readers)
}

// awaitBlobReads waits for those under way, and lets no more start.
func (s *Store) awaitBlobReads() {
	s.readersMu.Lock()
	s.mayAddReaders = false
	s.readersMu.Unlock()
	for range s.allReaders()[1:] {
		<-s.idle
	}
	close(s.idle)
}

// RestReaders gives back the memory of the readers' caches. The caller is the writer.
func (s *Store) RestReaders() {
	for _, c := range s.allReaders() {
		c.standing.mu.Lock()
		c.endStanding()
		_ = c.exec(`PRAGMA shrink_memory`) // only memory is at stake
		c.standing.mu.Unlock()
	}
	for {
		select {
		case c := <-s.spare:
			_ = c.close() // it wrote nothing
		default:
			return
		}
	}
}
