package store

// The kinds of ref. Only a branch's layer takes writes.
const (
	KindBranch     = "branch"
	KindSnapshot   = "snapshot"
	KindCheckpoint = "checkpoint"
	// KindDeleted is a branch that can be brought back. Its name ends in a slash and the time of the delete.
	KindDeleted = "deleted"
)

// A Ref names the tree that a layer tops.
type Ref struct {
	Kind, Name string
	Layer      LayerID
	Created    int64
	// Origin is the kind and the name of what it was made from, with a space between.
	Origin string
	// Born is the revision that made it, and no other ref. It keys the tree's
	// tombstones, notes and kept chunks.
	Born int64
	// Horizon is the revision above which every removal has its tombstone.
	Horizon int64
}

// Ref reads one ref.
func (r Reader) Ref(kind, name string) (ref Ref, found bool, err error) {
	ref = Ref{Kind: kind, Name: name}
	found, err = r.c.first(`SELECT iif(layer = twin, layer), created, origin, born, horizon FROM vfs_refs WHERE kind = ? AND name = ?`,
		[]any{kind, name}, &ref.Layer, &ref.Created, &ref.Origin, &ref.Born, &ref.Horizon)
	return ref, found, err
}

// Refs reads the branches and snapshots, oldest first.
func (r Reader) Refs() ([]Ref, error) {
	return r.refs(`kind IN ('branch', 'snapshot') ORDER BY created, layer`)
}

// DeletedRefs reads the deleted branches, by name.
func (r Reader) DeletedRefs() ([]Ref, error) { return r.refs(`kind = 'deleted' ORDER BY name`) }

// RefByBorn finds a ref other than a checkpoint's. None was born at 0.
func (r Reader) RefByBorn(born int64) (ref Ref, found bool, err error) {
	if born <= 0 {
		return ref, false, nil
	}
	refs, err := r.refs(`kind IN ('branch', 'snapshot', 'deleted') AND born = ?`, born)
	if len(refs) == 0 {
		return ref, false, err
	}
	return refs[0], true, err
}

func (r Reader) refs(where string, args ...any) (refs []Ref, err error) {
	var ref Ref
	err = r.c.scan(`SELECT kind, name, iif(layer = twin, layer), created, origin, born, horizon FROM vfs_refs WHERE `+where, args,
		[]any{&ref.Kind, &ref.Name, (*int64)(&ref.Layer), &ref.Created, &ref.Origin, &ref.Born, &ref.Horizon}, func() error {
			refs = append(refs, ref)
			return nil
		})
	return refs, err
}

// PutRef makes or replaces a ref.
func (tx *Tx) PutRef(ref Ref) error {
	tx.s.folds.touch(ref.Layer)
	return tx.c.exec(`INSERT OR REPLACE INTO vfs_refs VALUES (?, ?, ?, ?, ?, ?, ?)`,
		ref.Kind, ref.Name, ref.Layer, ref.Created, ref.Origin, ref.Born, ref.Horizon)
}

// RenameRef gives a ref another kind and name, which must be free. It stays the same tree.
func (tx *Tx) RenameRef(ref Ref, kind, name string) error {
	return tx.c.exec(`UPDATE vfs_refs SET kind = ?, name = ? WHERE kind = ? AND name = ?`, kind, name, ref.Kind, ref.Name)
}

// DeleteRef removes a ref, and what is kept beside its tree. Fold frees its layers.
func (tx *Tx) DeleteRef(ref Ref) error {
	tx.s.OutdateFoldPlan()
	for _, table := range []string{"vfs_tombstones", "vfs_notes", "vfs_kept"} {
		if err := tx.c.exec(`DELETE FROM `+table+` WHERE tree = ?`, ref.Born); err != nil {
			return err
		}
	}
	return tx.c.exec(`DELETE FROM vfs_refs WHERE kind = ? AND name = ?`, ref.Kind, ref.Name)
}
