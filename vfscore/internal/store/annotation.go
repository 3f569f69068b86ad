package store

import "errors"

// Annotation reads the bytes that are kept with the workspace as a whole, or nil.
func (r Reader) Annotation() (value []byte, err error) {
	_, err = r.c.first(`SELECT value FROM vfs_meta WHERE key = 'annotation' AND value = twin`, nil, &value)
	return value, err
}

// SetAnnotation replaces them.
func (tx *Tx) SetAnnotation(value []byte) error {
	if len(value) == 0 {
		return tx.c.exec(`DELETE FROM vfs_meta WHERE key = 'annotation'`)
	}
	return tx.c.exec(`INSERT OR REPLACE INTO vfs_meta VALUES ('annotation', ?)`, value)
}

// ReadAnnotation reads those of a closed file, and leaves the file as it is.
func ReadAnnotation(path string) (value []byte, err error) {
	held, err := lock(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, held.unlock()) }()
	h, err := identify(path)
	switch {
	case err != nil:
		return nil, err
	case !h.stamped:
		return nil, nil // a file of format 1 that has one has been opened here, which is the way to read it
	case fileSize(path+"-wal") > 0:
		return nil, errors.New("it has a log, which a read would move into it")
	}
	c, err := (&Store{path: path, stamped: true}).dial("query_only(on)")
	if err != nil {
		return nil, err
	}
	value, err = Reader{c}.Annotation()
	return value, errors.Join(err, c.close())
}
