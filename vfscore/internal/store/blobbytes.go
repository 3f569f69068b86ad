package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/durafs/durafs/vfscore/internal/store/sqlite"
)

// ReadBlob returns a blob's bytes, or ErrDamaged. They are put in room if they fit. Any
// goroutine may call it.
func (s *Store) ReadBlob(b Blob, room []byte) (data []byte, err error) {
	if err := s.step("read"); err != nil {
		return nil, err
	}
	c := s.takeBlobReader()
	if c == nil {
		return nil, fs.ErrClosed
	}
	defer func() { s.idle <- c }()
	return Reader{c}.verifiedBytes(b, room)
}

// Blob is ReadBlob, through this reader.
func (r Reader) Blob(b Blob) ([]byte, error) { return r.verifiedBytes(b, nil) }

// verifiedBytes goes by the blob's own checksum, and spares the stamps of its pages. If that
// fails it reads again: with them, to mend a flipped bit, and past damage to a page's other blobs.
func (r Reader) verifiedBytes(b Blob, room []byte) (data []byte, err error) {
	r.c.enter()
	defer r.c.leave()
	if err := r.c.usable(); err != nil {
		return nil, err
	}
	read := func() (err error) {
		if data, err = r.blobBytes(b, room); err == nil && (int64(len(data)) != b.Size || int64(xxhash.Sum64(data)) != b.XXH) {
			return fmt.Errorf("%w: blob %d does not match its checksum: run durafs check", ErrDamaged, b.ID)
		}
		return err
	}
	if err = r.c.db.Direct(read); errors.Is(err, ErrDamaged) {
		_, err = r.c.db.Salvage(read)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// blobBytes returns what the store has of a blob, unchecked, and without its room to grow.
func (r Reader) blobBytes(b Blob, room []byte) (data []byte, err error) {
	if b.Size <= PageSize {
		data = room[:0]
		var raw sql.RawBytes
		err = r.c.scan(`SELECT bytes FROM vfs_blob_bytes WHERE id = ?`, []any{b.ID}, []any{&raw}, func() error {
			data = append(data, raw...)
			return errStop
		})
		return data, err
	}
	err = r.c.withBytes(b.ID, false, func(stored sqlite.Blob) error {
		size := min(int(b.Size), stored.Len())
		data = slices.Grow(room[:0], size)[:size]
		return stored.Read(data)
	})
	return data, err
}

// putBytes adds a blob's bytes, with zeros after them up to a length of room.
func (tx *Tx) putBytes(id int64, data []byte, room int) error {
	tx.blobBytesAdded += len(data)
	if len(data) <= PageSize {
		return tx.c.exec(`INSERT INTO vfs_blob_bytes VALUES (?, ?)`, id, data)
	}
	if err := tx.c.exec(`INSERT INTO vfs_blob_bytes VALUES (?, zeroblob(?))`, id, max(len(data), room)); err != nil {
		return err
	}
	return tx.c.withBytes(id, true, func(stored sqlite.Blob) error { return stored.Write(data) })
}
