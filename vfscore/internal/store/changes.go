package store

// span is the layers above lo, up to hi.
type span struct{ lo, hi LayerID }

// between returns the layers that one view sees and the other does not.
func between(a, b View) (spans []span) {
	for _, pair := range [][2]View{{a, b}, {b, a}} {
		for _, top := range pair[0] {
			shared := max(pair[1].floor(top), LayerID(top.branch()<<branchShift))
			if shared < top {
				spans = append(spans, span{shared, top})
			}
		}
	}
	return spans
}

// MayDiffer says whether the layers that two views do not share have any row.
func (r Reader) MayDiffer(a, b View) (bool, error) {
	for _, s := range between(a, b) {
		found, err := r.c.first(`SELECT 1 FROM vfs_nodes WHERE layer > ? AND layer <= ? LIMIT 1`, []any{int64(s.lo), int64(s.hi)}, new(int64))
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// Changes calls node and entry for the keys that may differ between two views,
// some more than once. Its cost follows the layers that they do not share.
func (r Reader) Changes(a, b View, node func(ino int64) error, entry func(Dirent) error) error {
	for _, s := range between(a, b) {
		var d Dirent
		err := r.c.scan(`SELECT inode FROM vfs_nodes WHERE layer > ? AND layer <= ?`, []any{int64(s.lo), int64(s.hi)},
			[]any{&d.Ino}, func() error { return node(d.Ino) })
		if err != nil {
			return err
		}
		d = Dirent{}
		err = r.c.scan(`SELECT parent, cookie, name FROM vfs_dirents WHERE layer > ? AND layer <= ?`, []any{int64(s.lo), int64(s.hi)},
			[]any{&d.Parent, &d.Cookie, &d.Name}, func() error { return entry(d) })
		if err != nil {
			return err
		}
	}
	return nil
}

// ChangedNames calls each for the Names of all the nodes that Changes has, less the entries that it has too.
func (r Reader) ChangedNames(a, b View, each func(Dirent)) error {
	for _, s := range between(a, b) {
		var d Dirent
		err := r.c.scan(`SELECT parent, cookie, name FROM vfs_dirents INDEXED BY vfs_dirents_inode
			WHERE inode IN (SELECT inode FROM vfs_nodes WHERE layer > ?1 AND layer <= ?2) AND NOT (layer > ?1 AND layer <= ?2)`,
			[]any{int64(s.lo), int64(s.hi)}, []any{&d.Parent, &d.Cookie, &d.Name}, func() error {
				each(d)
				return nil
			})
		if err != nil {
			return err
		}
	}
	return nil
}

// Names returns the keys of the entries that point at a node in any layer.
func (r Reader) Names(ino int64) (names []Dirent, err error) {
	var d Dirent
	err = r.c.scan(`SELECT DISTINCT parent, cookie, name FROM vfs_dirents WHERE inode = ?`, []any{ino},
		[]any{&d.Parent, &d.Cookie, &d.Name}, func() error {
			names = append(names, d)
			return nil
		})
	return names, err
}

// AllDirents returns a whole folder.
func (r Reader) AllDirents(v View, parent int64) ([]Dirent, error) {
	all, _, err := r.Dirents(v, parent, 0, End)
	return all, err
}
