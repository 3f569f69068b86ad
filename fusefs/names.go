//go:build linux

package fusefs

import (
	"errors"
	"io/fs"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/vfscore"
)

// give hands the kernel a reference to a node. The attributes are read with the
// hold, since only changes from then on are reported to the notifier.
func (h *handler) give(out *fuse.EntryOut, ino vfscore.Ino, at place) error {
	a, err := h.inodes.Hold(ino)
	if err != nil {
		return err
	}
	if h.places != nil {
		h.places.add(a, at)
		if now, err := h.inodes.GetAttr(ino); err == nil { // a change until now has missed that name
			a = now
		}
	}
	out.NodeId, out.EntryValid, out.AttrValid = h.nodeID(ino), h.entryValid(at), h.valid
	fillAttr(&out.Attr, &a)
	if h.given != nil {
		h.given(ino)
	}
	return nil
}

// entryValid keeps a name out of the cache while it is being replayed, so that the announcer's calls ask for it.
func (h *handler) entryValid(at place) uint64 {
	if a := h.replayer.acting(); a != nil && a.at == at {
		return 0
	}
	return h.valid
}

func (h *handler) replyEntry(out *fuse.EntryOut, at place, a vfscore.Attr, err error) fuse.Status {
	if err == nil {
		err = h.give(out, a.Ino, at)
	}
	return h.status(err)
}

func (h *handler) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	for {
		a, err := h.inodes.Lookup(h.ino(in.NodeId), name)
		if errors.Is(err, fs.ErrNotExist) {
			*out = fuse.EntryOut{EntryValid: h.entryValid(place{h.ino(in.NodeId), name})} // node 0: a missing name, to cache
			return fuse.OK
		}
		if err == nil {
			if err = h.give(out, a.Ino, place{h.ino(in.NodeId), name}); errors.Is(err, vfscore.ErrStale) {
				continue // the name was replaced just now
			}
		}
		return h.status(err)
	}
}

func (h *handler) create(in *fuse.InHeader, name string, spec vfscore.Spec, out *fuse.EntryOut) fuse.Status {
	a, err := h.as(in).Create(h.ino(in.NodeId), name, spec)
	return h.replyEntry(out, place{h.ino(in.NodeId), name}, a, err)
}

func (h *handler) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	rdev := uint64(unix.Major(uint64(in.Rdev)))<<32 | uint64(unix.Minor(uint64(in.Rdev)))
	return h.create(&in.InHeader, name, vfscore.Spec{Kind: kindOf(in.Mode), Perm: in.Mode, Rdev: rdev}, out)
}

func (h *handler) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return h.create(&in.InHeader, name, vfscore.Spec{Kind: vfscore.KindDir, Perm: in.Mode}, out)
}

func (h *handler) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return h.create(in, name, vfscore.Spec{Kind: vfscore.KindSymlink, Target: target}, out)
}

// openFlags keep a file's pages from one open to the next, and its close local.
const openFlags = fuse.FOPEN_KEEP_CACHE | fuse.FOPEN_NOFLUSH

func (h *handler) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	out.OpenFlags = openFlags
	status := h.create(&in.InHeader, name, vfscore.Spec{Kind: vfscore.KindFile, Perm: in.Mode}, &out.EntryOut)
	if status == fuse.Status(unix.EEXIST) && in.Flags&unix.O_EXCL == 0 {
		// The name appeared by other means. On ESTALE the kernel looks it up
		// again, and opens that file with the usual checks.
		return fuse.Status(unix.ESTALE)
	}
	return status
}

func (h *handler) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	a, err := h.as(&in.InHeader).CreateUnnamed(h.ino(in.NodeId), vfscore.Spec{Kind: vfscore.KindFile, Perm: in.Mode})
	if err != nil {
		return h.status(err)
	}
	defer h.inodes.Release(a.Ino, 1)
	status := h.replyEntry(&out.EntryOut, place{}, a, nil)
	out.OpenFlags = openFlags
	out.Nlink = 1 // the kernel takes one off
	return status
}

func (h *handler) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	a, err := h.as(&in.InHeader).Link(h.ino(in.Oldnodeid), h.ino(in.NodeId), name)
	return h.replyEntry(out, place{h.ino(in.NodeId), name}, a, err)
}

func (h *handler) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return h.status(h.as(in).Unlink(h.ino(in.NodeId), name))
}

func (h *handler) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return h.status(h.as(in).Rmdir(h.ino(in.NodeId), name))
}

func (h *handler) Rename(_ <-chan struct{}, in *fuse.RenameIn, name, newName string) fuse.Status {
	var flags vfscore.RenameFlags
	switch in.Flags {
	case 0:
	case unix.RENAME_NOREPLACE:
		flags = vfscore.RenameNoReplace
	case unix.RENAME_EXCHANGE:
		flags = vfscore.RenameExchange
	default:
		return fuse.EINVAL
	}
	from, to := place{h.ino(in.NodeId), name}, place{h.ino(in.Newdir), newName}
	moved := h.places.moving(from, to)
	if flags == vfscore.RenameExchange {
		h.places.moving(to, from)
	}
	err := h.as(&in.InHeader).Rename(from.dir, from.name, to.dir, to.name, flags)
	if err == nil {
		moved()
	}
	return h.status(err)
}
