package filetools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/bom"
	"github.com/durafs/durafs/vfscore"
)

// maxEdited bounds an edit's memory, and the time for which the tree waits.
const (
	maxEdited = 16 << 20
	maxEdits  = 100
)

var (
	errNotText  = fmt.Errorf("%w: it has NUL bytes, so it is binary, or UTF-16 with no byte order mark: write the whole file instead", fs.ErrInvalid)
	errNoChange = fmt.Errorf("%w: the texts differ only in line ends or a byte order mark, which an edit keeps: to change those, write the whole file", fs.ErrInvalid)
)

// Edit makes some replacements, one after another, in the file at name, through a symlink. If any
// fails, none is made. It reads and writes in one transaction, so that no other write can fall
// between the two. The file keeps its inode and its encoding, and all else but its time.
func Edit(view *billyfs.FS, name string, when Condition, edits ...Replacement) (Edited, error) {
	edited, err := edit(view, name, when, edits)
	return edited, pathError("edit", name, err)
}

func edit(view *billyfs.FS, name string, when Condition, edits []Replacement) (Edited, error) {
	if len(edits) > maxEdits {
		return Edited{}, fmt.Errorf("%w: one call makes up to %d edits: split them, or write the whole file", fs.ErrInvalid, maxEdits)
	}
	which := func(i int, err error) error {
		if len(edits) == 1 {
			return err
		}
		return fmt.Errorf("no edit was made, because of number %d: %w", i+1, err)
	}
	for i, r := range edits {
		switch r.Old {
		case "":
			return Edited{}, which(i, fmt.Errorf("%w: the old text is empty: to insert, give a line beside the place, and repeat it in the new text", fs.ErrInvalid))
		case r.New:
			return Edited{}, which(i, fmt.Errorf("%w: the old text and the new are the same", fs.ErrInvalid))
		}
	}
	attr, err := view.Resolve(name, true)
	if err == nil {
		err = needRegular(attr)
	}
	if err != nil {
		return Edited{}, err
	}
	var before, after []byte
	var refusal error // is no failure of the transaction, which also commits others' changes
	failed := -1
	err = view.Edit(name, true, func(e *vfscore.Edit, file string) (err error) {
		if refusal = meets(e, file, when.ofExisting()); refusal != nil {
			return nil //nolint:nilerr // it is in refusal
		}
		var state vfscore.State
		var wide encoding.Encoding
		if state, before, wide, refusal = loadText(e, file); refusal != nil {
			return nil //nolint:nilerr // it is in refusal
		}
		after = before
		for i, r := range edits {
			var next []byte
			if next, refusal = r.apply(after); refusal != nil {
				failed = i
				return nil //nolint:nilerr // it is in refusal
			}
			after = next
		}
		stored := after
		switch {
		case bytes.Equal(after, before) && len(edits) > 1:
			refusal = fmt.Errorf("%w: together, these edits change nothing", fs.ErrInvalid)
		case bytes.Equal(after, before):
			refusal = errNoChange
		case wide != nil && !utf8.Valid(after):
			refusal = fmt.Errorf("%w: the file is in UTF-16, so the texts must be whole characters of UTF-8", fs.ErrInvalid)
		case wide != nil:
			stored, refusal = wide.NewEncoder().Bytes(after)
		}
		if refusal != nil {
			return nil //nolint:nilerr // it is in refusal
		}
		if err = storeText(e, file, state, stored); err == nil {
			attr, err = e.Attr(file)
		}
		return err
	})
	switch {
	case err != nil:
		return Edited{}, err
	case errors.Is(refusal, errNoMatch):
		return Edited{}, which(failed, fmt.Errorf("%w: %s", refusal, edits[failed].hint(after)))
	case refusal != nil && failed >= 0:
		return Edited{}, which(failed, refusal)
	case refusal != nil:
		return Edited{}, refusal
	}
	edited := compare(before, after)
	edited.ETag = ETag(attr)
	return edited, nil
}

// loadText returns a file's text, and its encoding if that is UTF-16.
func loadText(e *vfscore.Edit, file string) (state vfscore.State, text []byte, wide encoding.Encoding, err error) {
	state, stored, err := loadBytes(e, file)
	if text, wide = stored, bom.UTF16(stored); wide != nil {
		// Neither step fails: each replaces what it cannot take, which an edit must not.
		text, _ = wide.NewDecoder().Bytes(stored)
		if again, _ := wide.NewEncoder().Bytes(text); !bytes.Equal(again, stored) {
			err = fmt.Errorf("%w: it starts as UTF-16 but is not all that: write the whole file instead", fs.ErrInvalid)
		}
	}
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = errNotText
	}
	return state, text, wide, err
}

func loadBytes(e *vfscore.Edit, file string) (state vfscore.State, text []byte, err error) {
	switch state, err = e.State(file); {
	case err != nil:
		return state, nil, err
	case state.Kind != vfscore.KindFile:
		return state, nil, fs.ErrNotExist // it has just been moved
	case state.Size > maxEdited:
		return state, nil, fmt.Errorf("%w: an edit takes files of up to %d MiB: change this one with a program, such as sed", vfscore.ErrTooLarge, maxEdited>>20)
	}
	text = make([]byte, state.Size)
	for _, chunk := range state.Chunks {
		data, err := e.Chunk(chunk.Hash)
		if err != nil {
			return state, nil, err
		}
		copy(text[min(chunk.Index*vfscore.ChunkSize, state.Size):], data)
	}
	return state, text, nil
}

func storeText(e *vfscore.Edit, file string, state vfscore.State, text []byte) error {
	const holder = "text edit"
	state.Size, state.Mtime, state.Chunks = int64(len(text)), time.Now().UnixNano(), nil
	for data := range slices.Chunk(text, vfscore.ChunkSize) {
		blob, err := vfscore.NewBlob(data)
		if err == nil {
			err = e.AddChunk(holder, blob)
		}
		if err != nil {
			return err
		}
		state.Chunks = append(state.Chunks, vfscore.Chunk{Index: int64(len(state.Chunks)), Size: int64(len(data)), Hash: blob.Hash()})
	}
	if err := e.Put(file, state); err != nil {
		return err
	}
	return e.ReleaseChunks(holder)
}
