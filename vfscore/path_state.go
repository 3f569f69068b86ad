package vfscore

import (
	"bytes"
	"slices"
)

// Hash is the SHA-256 of a chunk's bytes.
type Hash [32]byte

// Chunk is the part of a file that starts at Index × [ChunkSize]. The rest of that
// range, past Size bytes, is a hole, and so is an index that has no chunk.
type Chunk struct {
	Index int64
	Size  int64
	Hash  Hash
}

// Xattr is an extended attribute.
type Xattr struct {
	Name  string
	Value []byte
}

// State is what a path holds, in terms that mean the same in every workspace. So it
// has no inode number, and no owner. The zero State is a path that holds nothing.
//
// Paths are relative to the root, which is "". They have no "." or "..", and no
// symlink in them is followed.
type State struct {
	Kind Kind
	Perm uint32
	// Atime and Mtime are nanoseconds since 1970.
	Atime, Mtime int64
	// Size and Chunks, in order, are a file's.
	Size   int64
	Chunks []Chunk
	Target string  // of a symlink
	Rdev   uint64  // of a device
	Xattrs []Xattr // by name
	// Link is 0, unless the node has several paths. Then it is a hash of them all.
	Link uint64
	// Attached says that it stands for an [Attachment], whose files no State can describe. It is then a
	// symlink to the source, with nothing under it. [Edit.Put] changes only its times.
	Attached bool
}

// Like says that two states differ in nothing but their times and Link.
func (s State) Like(other State) bool {
	return s.Kind == other.Kind && s.Perm == other.Perm && s.Size == other.Size && s.Target == other.Target && s.Rdev == other.Rdev &&
		slices.Equal(s.Chunks, other.Chunks) && sameXattrs(s.Xattrs, other.Xattrs)
}

func sameXattrs(a, b []Xattr) bool {
	return slices.EqualFunc(a, b, func(x, y Xattr) bool { return x.Name == y.Name && bytes.Equal(x.Value, y.Value) })
}
