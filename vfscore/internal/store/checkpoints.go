package store

import "strconv"

const checkpointSchema = `
CREATE TABLE vfs_checkpoints (
	tree INTEGER NOT NULL,
	number INTEGER NOT NULL,
	created INTEGER NOT NULL,
	undone INTEGER NOT NULL,
	reached INTEGER NOT NULL,
	source INTEGER NOT NULL,
	cause BLOB NOT NULL,
	PRIMARY KEY (tree, number)
) WITHOUT ROWID;
INSERT INTO vfs_meta VALUES ('checkpoint', 0);
`

// CheckpointMark starts the name of every checkpoint, and of no snapshot.
const CheckpointMark = "_"

// A Checkpoint is a row of vfs_checkpoints: what is known of a checkpoint beside its ref.
type Checkpoint struct {
	// Tree is the Born of its branch. Number is never used again in the workspace.
	Tree, Number int64
	Created      int64
	// Undone says that an undo passes it over.
	Undone bool
	// Reached is the number of the checkpoint to which an undo went from this one, until that is redone.
	// An undo of all paths leaves its own checkpoint Undone.
	Reached int64
	// Source is the Born of the tree that was about to be applied or merged, or 0.
	Source int64
	Cause  string
}

// Name returns that of the checkpoint's ref.
func (s Checkpoint) Name() string { return CheckpointMark + strconv.FormatInt(s.Number, 10) }

// KeepsPast says whether the file's format has checkpoints, deleted branches, and snapshots that share a name.
func (s *Store) KeepsPast() bool { return s.format > 1 }

// Checkpoints reads up to limit of a branch's checkpoints, newest first.
func (r Reader) Checkpoints(tree, limit int64) ([]Checkpoint, error) {
	return r.checkpoints(`cause FROM vfs_checkpoints WHERE tree = ? ORDER BY number DESC LIMIT ?`, tree, limit)
}

// Past reads the checkpoints of all branches, oldest first and without their causes, and
// the deleted branches. It counts as a use of the writer.
func (s *Store) Past() (points []Checkpoint, deleted []Ref, err error) {
	if !s.KeepsPast() {
		return nil, nil, nil
	}
	r := Reader{s.writer}
	if points, err = r.checkpoints(`'' FROM vfs_checkpoints ORDER BY number`); err != nil {
		return nil, nil, err
	}
	deleted, err = r.DeletedRefs()
	return points, deleted, err
}

func (r Reader) checkpoints(rest string, args ...any) (points []Checkpoint, err error) {
	var s Checkpoint
	err = r.c.scan(`SELECT tree, number, created, undone, reached, source, `+rest, args,
		[]any{&s.Tree, &s.Number, &s.Created, &s.Undone, &s.Reached, &s.Source, &s.Cause}, func() error {
			points = append(points, s)
			return nil
		})
	return points, err
}

// NewCheckpoint returns the number for a new checkpoint.
func (tx *Tx) NewCheckpoint() (number int64, err error) {
	if err := tx.meta("checkpoint", &number); err != nil {
		return 0, err
	}
	return number + 1, tx.setMeta("checkpoint", number+1)
}

// PutCheckpoint writes a checkpoint's row.
func (tx *Tx) PutCheckpoint(s Checkpoint) error {
	return tx.c.exec(`INSERT OR REPLACE INTO vfs_checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)`,
		s.Tree, s.Number, s.Created, s.Undone, s.Reached, s.Source, []byte(s.Cause))
}

// MarkUndone has later undos pass over a branch's checkpoints above a number.
func (tx *Tx) MarkUndone(tree, above int64) error {
	return tx.c.exec(`UPDATE vfs_checkpoints SET undone = 1, reached = 0 WHERE tree = ? AND number > ? AND NOT undone`, tree, above)
}

// MarkRedone has later redos pass over a checkpoint.
func (tx *Tx) MarkRedone(s Checkpoint) error {
	return tx.c.exec(`UPDATE vfs_checkpoints SET reached = 0 WHERE tree = ? AND number = ?`, s.Tree, s.Number)
}

// DeleteCheckpoint removes a checkpoint with its ref.
func (tx *Tx) DeleteCheckpoint(s Checkpoint) error {
	if err := tx.c.exec(`DELETE FROM vfs_checkpoints WHERE tree = ? AND number = ?`, s.Tree, s.Number); err != nil {
		return err
	}
	return tx.DeleteRef(s.Ref(0, ""))
}

// Ref returns the checkpoint's ref. It shares its revision with others, so its Born is made from its number.
func (s Checkpoint) Ref(layer LayerID, origin string) Ref {
	return Ref{Kind: KindCheckpoint, Name: s.Name(), Layer: layer, Created: s.Created, Origin: origin, Born: -s.Number}
}
