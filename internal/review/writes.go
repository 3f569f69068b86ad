package review

import (
	"maps"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// maxHeld is how many bytes of merged files one apply keeps in memory.
const maxHeld = 512 << 20

// chunkHolder keeps new chunks until the files that have them are written, in the same transaction.
const chunkHolder = "apply"

// A put is what a path is to hold.
type put struct {
	version
	// content, unless it is nil, takes the place of the state's chunks.
	content []byte
	merged  bool
	// gits says that the file is git's. It gets a new node, since git maps its files and expects them to be replaced.
	gits bool
	// keepsTime has it written with its own Mtime. Others get the present, so that build tools see them as new.
	keepsTime bool
}

func (p put) status(before vfscore.State) string {
	switch {
	case p.merged:
		return api.StatusMerged
	case before.Kind == 0:
		return api.StatusAdded
	}
	return api.StatusChanged
}

// writes are what a branch is to take, over what it has.
type writes struct {
	into   vfscore.Paths
	byPath map[string]put
	blobs  map[string][]vfscore.Blob // of each content
	held   int
}

func newWrites(into vfscore.Paths) *writes {
	return &writes{into: into, byPath: map[string]put{}, blobs: map[string][]vfscore.Blob{}}
}

// hold counts bytes that the plan keeps.
func (w *writes) hold(bytes int) error {
	if w.held += bytes; w.held > maxHeld {
		return api.Errorf(api.CodeInvalid, "the files to merge by lines come to more than %d MiB: apply some paths at a time", maxHeld>>20)
	}
	return nil
}

func (w *writes) remove(path string) { w.byPath[path] = put{version: version{path: path}} }

// set hashes new content now, while nothing waits for the apply.
func (w *writes) set(p put) {
	delete(w.blobs, p.path)
	if p.content != nil {
		p.Size, p.Chunks = int64(len(p.content)), nil
		for data := range slices.Chunk(p.content, vfscore.ChunkSize) {
			blob, _ := vfscore.NewBlob(data) // which fails only for another size
			p.Chunks = append(p.Chunks, vfscore.Chunk{Index: int64(len(p.Chunks)), Size: int64(len(data)), Hash: blob.Hash()})
			w.blobs[p.path] = append(w.blobs[p.path], blob)
		}
	}
	w.byPath[p.path] = p
}

// state returns what a path will hold.
func (w *writes) state(path string) (vfscore.State, error) {
	if p, planned := w.byPath[path]; planned {
		return p.State, nil
	}
	return w.into.State(path)
}

// leftIn lists what the branch has in a folder, less what is to be removed.
func (w *writes) leftIn(folder string) ([]vfscore.Entry, error) {
	entries, err := w.into.List(folder)
	return slices.DeleteFunc(entries, func(e vfscore.Entry) bool {
		p, planned := w.byPath[treepath.Under(folder)+e.Name]
		return planned && !p.exists()
	}), err
}

// carryOut writes new chunks last, since other branches wait from then on.
func (w *writes) carryOut(e *vfscore.Edit) error {
	now := time.Now().UnixNano()
	linked, folders := map[uint64]version{}, map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(w.byPath)) {
		if folders[treepath.Parent(path)] = true; w.blobs[path] == nil {
			if err := write(e, w.byPath[path], now, linked); err != nil {
				return err
			}
		}
	}
	for folder := range folders {
		s, err := e.State(folder)
		if s.Mtime = now; isFolder(s) {
			err = e.Put(folder, s)
		}
		if err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.blobs)) {
		for _, blob := range w.blobs[path] {
			if err := e.AddChunk(chunkHolder, blob); err != nil {
				return err
			}
		}
		if err := write(e, w.byPath[path], now, linked); err != nil {
			return err
		}
	}
	return e.ReleaseChunks(chunkHolder)
}

// write puts one path. linked has the first name of each file that has several.
func write(e *vfscore.Edit, p put, now int64, linked map[uint64]version) error {
	if first, is := linked[p.Link]; is && first.Like(p.State) {
		return e.Link(first.path, p.path)
	}
	if p.Link != 0 {
		linked[p.Link] = p.version
	}
	if p.gits {
		if err := e.Put(p.path, vfscore.State{}); err != nil {
			return err
		}
	}
	if p.exists() && !p.keepsTime {
		p.Mtime, p.Atime = now, now
	}
	return e.Put(p.path, p.State)
}
