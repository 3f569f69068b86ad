package filetools

import (
	"io"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

const (
	// maxOneWrite is the most that [vfscore.Tree.Append] adds in one step.
	maxOneWrite = 4 << 20
	// appendTries bounds the work of a larger append that other writers keep overtaking.
	appendTries = 32
)

// Append adds the content of r to the end of the file at name, in one step: it is never cut, and never mixed
// with another writer's bytes. A missing file is made, as by Put, but opts.Mode is not used.
func Append(view *billyfs.FS, name string, r io.Reader, opts PutOptions, when Condition) (Info, error) {
	tries := 0
	info, err := upload(view, name, r, opts, when, func(staged vfscore.Attr, t target) (vfscore.Attr, error) {
		if t.node.Ino == 0 {
			return t.inodes.Link(staged.Ino, t.dir, t.base)
		}
		if staged.Size <= maxOneWrite {
			return appendByWrite(staged, t)
		}
		if tries++; tries > appendTries {
			return t.node, api.Errorf(api.CodeBusy, "others keep changing the file, so nothing was added: try again, or append up to %d MiB at a time", maxOneWrite>>20)
		}
		return appendByCopy(view.Inodes(), staged, t)
	})
	return info, pathError("append", name, err)
}

func appendByWrite(staged vfscore.Attr, t target) (vfscore.Attr, error) {
	data := make([]byte, staged.Size)
	if _, err := t.inodes.Read(staged.Ino, data, 0); err != nil {
		return t.node, err
	}
	_, _, err := t.inodes.Append(t.node.Ino, data)
	return t.changed(), err
}

// appendByCopy builds the longer file aside, sharing the old one's chunks, and publishes it unless that has changed.
func appendByCopy(inodes billyfs.Inodes, staged vfscore.Attr, t target) (vfscore.Attr, error) {
	longer, err := inodes.CreateUnnamed(t.dir, vfscore.Spec{Kind: vfscore.KindFile, Perm: 0o600})
	if err != nil {
		return t.node, err
	}
	defer inodes.Release(longer.Ino, 1)
	if _, err := inodes.CopyRange(t.node.Ino, 0, longer.Ino, 0, t.node.Size); err != nil {
		return t.node, err
	}
	if _, err := inodes.CopyRange(staged.Ino, 0, longer.Ino, t.node.Size, staged.Size); err != nil {
		return t.node, err
	}
	allow := t.guard.Allow
	t.guard.Allow = func(now vfscore.Attr) error {
		if err := allow(now); err != nil || now.Rev == t.node.Rev {
			return err
		}
		return errReplaced
	}
	return t.inodes.PublishAs(longer.Ino, t.dir, t.base, nil)
}
