package store

import "errors"

// spareReaders is how many connections stay open between long reads, with their
// statements prepared. Any number of long reads can run at once.
const spareReaders = 4

// Inspect runs read on one unchanging state of the file, beside other work.
func (s *Store) Inspect(read func(Reader) error) error {
	defer s.countLongRead()()
	c, err := s.redialToRead()
	if err != nil {
		return err
	}
	if err = c.exec(`BEGIN`); err == nil {
		err = read(Reader{c})
	}
	return errors.Join(err, c.close())
}

// BeginRead is Inspect for reads that come often. The state is that of the first
// read. Call end once, and before Close.
func (s *Store) BeginRead() (r Reader, end func(), err error) {
	select {
	case r.c = <-s.spare:
	default:
		if r.c, err = s.redialToRead(); err != nil {
			return r, nil, err
		}
	}
	if err := r.c.exec(`BEGIN`); err != nil {
		return Reader{}, nil, errors.Join(err, r.c.close())
	}
	uncount := s.countLongRead()
	return r, func() {
		defer uncount()
		if r.c.exec(`ROLLBACK`) == nil {
			select {
			case s.spare <- r.c:
				return
			default:
			}
		}
		_ = r.c.close() // it wrote nothing
	}, nil
}

// countLongRead keeps checkpoints from waiting for readers, until done.
func (s *Store) countLongRead() (done func()) {
	s.draining.Lock()
	defer s.draining.Unlock()
	s.longRead.Add(1)
	return func() { s.longRead.Add(-1) }
}
