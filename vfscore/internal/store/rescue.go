package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/durafs/durafs/vfscore/internal/store/sqlite"
)

// Condemn takes an error from opening the store. Damage makes the store read-only, so that
// what is left can be rescued, also from damaged pages; any other error is returned.
func (s *Store) Condemn(err error) error {
	if s.damage == nil && errors.Is(err, ErrDamaged) {
		s.damage = fmt.Errorf("%w, so it is read-only: rescue its files with durafs export", err)
		for _, c := range append(s.readers, s.writer) {
			if c != nil {
				c.db.Tolerate()
			}
		}
	}
	return unlessDamaged(err)
}

// Damage says why the store is read-only, if it is.
func (s *Store) Damage() error { return s.damage }

// Salvaged says whether rows may have come from damaged pages.
func (s *Store) Salvaged() bool { return s.damage != nil && len(s.faults.list(sqlite.Damaged)) > 0 }

// Salvage returns a condemned store that reads what this one has committed now. The caller
// is the writer, and calls end before Close.
func (s *Store) Salvage() (_ *Store, end func(), err error) {
	other := &Store{path: s.path, files: s.files, stamped: s.stamped, format: s.format, idle: make(chan *conn, 1)}
	_ = other.Condemn(ErrDamaged)
	uncount := s.countLongRead()
	var conns []*conn // one for rows, and one for blobs
	end = func() {
		for _, c := range conns {
			_ = c.close() // it wrote nothing
		}
		uncount()
	}
	for range 2 {
		c, err := other.redial()
		if err == nil {
			conns = append(conns, c)
			err = c.script(context.Background(), `BEGIN; PRAGMA schema_version`)
		}
		if err != nil {
			end()
			return nil, nil, err
		}
	}
	other.c = conns[0]
	other.idle <- conns[1]
	return other, end, nil
}

// dial connects to the store's file.
func (s *Store) dial(pragmas ...string) (*conn, error) { return s.dialWith(sqlite.Loan{}, pragmas) }

// dialWith allows for a file that is shorter than its header says, which SQLite reads only while the schema is writable.
func (s *Store) dialWith(loan sqlite.Loan, pragmas []string) (*conn, error) {
	if s.damage != nil {
		pragmas = append([]string{"writable_schema(on)", "query_only(on)"}, pragmas...)
	}
	return dial(s.path, sqlite.Options{Stamped: s.stamped, Lenient: s.damage != nil, Met: s.faults.add, Borrowed: loan}, pragmas...)
}

// cutShort says whether a file is shorter than its header says. With a log that is
// no damage: a crash can fall inside a checkpoint.
func cutShort(path string, h header) bool {
	return fileSize(path+"-wal") == 0 && fileSize(path) < h.pages*PageSize
}
