//go:build linux

package fusefs

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/vfscore"
)

// A ghost is a node that no tree has, and that only the announcer is shown. Its number is
// from firstGhost on, and odd for a folder. The lobby is the ghost through which the announcer
// enters. It holds, by their numbers, the nodes that have lost their last name.
const (
	firstGhost vfscore.Ino = 1 << 62
	lobby                  = firstGhost + 1
)

// A cue says what a step is about.
type cue struct {
	at place
	// now is what the name leads to, or zero. If that changes, the step is called off.
	now vfscore.Ino
	was vfscore.Ino
	// bold lets the step stage a name although a program may be using its node. The kernel then cuts
	// the node off from the name: /proc shows an open file as deleted, and getcwd fails until the step ends.
	bold bool
}

// An act is a step that is under way.
type act struct {
	cue
	call  call
	began time.Time
	// secret is the lobby's name for this step. The thread that looks it up is the announcer's.
	secret string
	thread atomic.Uint32

	// cleared says that the kernel has dropped what it knew of the name.
	cleared atomic.Bool
	// staged says that the announcer's last lookup of the name got an answer that was made for it.
	staged atomic.Bool
	// spared says that the step was called off because it was not bold.
	spared atomic.Bool
}

// stage answers the announcer's requests, and passes all others on. Nothing that it does for the
// announcer changes the tree. The kernel may not cache a staged entry: so it asks again for each
// other program that comes to the name, and that is told the truth.
type stage struct{ *handler }

// actOf returns the step that a request belongs to, or nil for a real one.
func (s stage) actOf(in *fuse.InHeader) *act {
	if a := s.replayer.acting(); a != nil && in.Pid != 0 && in.Pid == a.thread.Load() {
		return a
	}
	return nil
}

func (s stage) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	a := s.replayer.acting()
	if a != nil && name == a.secret && in.Pid != 0 && (a.thread.CompareAndSwap(0, in.Pid) || a.thread.Load() == in.Pid) {
		return showGhost(out, lobby)
	}
	if a = s.actOf(in); a == nil {
		s.replayer.audience.note(in)
		return s.handler.Lookup(cancel, in, name, out)
	}
	at := place{s.ino(in.NodeId), name}
	if at == a.at && a.call.isStaged() {
		a.spared.Store(!a.bold && s.inodes.Holds(a.now))
		a.staged.Store(!a.spared.Load() && s.stands(a))
		if a.staged.Load() {
			return s.stageEntry(a, out)
		}
	}
	if at.dir == lobby {
		ino, _ := strconv.ParseUint(name, 10, 64)
		return s.showNode(out, vfscore.Ino(ino))
	}
	return s.handler.Lookup(cancel, in, name, out)
}

// stands says whether a step's name still leads where it did.
func (s stage) stands(a *act) bool {
	if a.at.dir == lobby {
		return true
	}
	attr, err := s.inodes.Lookup(a.at.dir, a.at.name)
	return (err == nil || errors.Is(err, fs.ErrNotExist)) && attr.Ino == a.now
}

// stageEntry shows the name as it must be for the step's call to succeed.
func (s stage) stageEntry(a *act, out *fuse.EntryOut) fuse.Status {
	switch {
	case !a.cleared.Load():
		*out = fuse.EntryOut{}
		return fuse.OK
	// The kernel takes a link off what it removes, and ends its watches. So a node that lives on must not be that.
	case a.call != callCloseGhost && s.isDead(a.was) && s.showNode(out, a.was).Ok():
		return fuse.OK
	default:
		return showGhost(out, s.newGhost(a.call == callRmdir))
	}
}

// isDead says whether the kernel holds a node that has no name.
func (h *handler) isDead(ino vfscore.Ino) bool {
	if !h.inodes.Holds(ino) {
		return false
	}
	a, err := h.inodes.GetAttr(ino)
	return err == nil && a.Nlink == 0
}

func (s stage) showNode(out *fuse.EntryOut, ino vfscore.Ino) fuse.Status {
	err := s.give(out, ino, place{})
	out.EntryValid, out.AttrValid = 0, 0
	return s.status(err)
}

func (s stage) newGhost(folder bool) vfscore.Ino {
	ino := firstGhost + vfscore.Ino(2*s.replayer.ghosts.Add(1))
	if folder {
		ino++
	}
	return ino
}

func showGhost(out *fuse.EntryOut, ino vfscore.Ino) fuse.Status {
	*out = fuse.EntryOut{NodeId: uint64(ino), AttrValid: forever, Attr: ghostAttr(uint64(ino))}
	return fuse.OK
}

func isGhost(nodeID uint64) bool { return nodeID >= uint64(firstGhost) }

func ghostAttr(nodeID uint64) fuse.Attr {
	mode := uint32(unix.S_IFREG | 0o600)
	if nodeID%2 == 1 {
		mode = unix.S_IFDIR | 0o700
	}
	return fuse.Attr{Ino: nodeID, Mode: mode, Nlink: 1, Owner: fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}}
}

func (s stage) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if !isGhost(in.NodeId) {
		return s.handler.GetAttr(cancel, in, out)
	}
	*out = fuse.AttrOut{AttrValid: forever, Attr: ghostAttr(in.NodeId)}
	return fuse.OK
}

func (s stage) GetXAttr(cancel <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	if isGhost(in.NodeId) {
		return 0, fuse.ENOATTR
	}
	return s.handler.GetXAttr(cancel, in, name, dest)
}

func (s stage) SetAttr(cancel <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if s.actOf(&in.InHeader) == nil {
		return s.handler.SetAttr(cancel, in, out)
	}
	status := s.GetAttr(cancel, &fuse.GetAttrIn{InHeader: in.InHeader}, out)
	out.AttrValid = 0 // the kernel takes this reply even after a later change's notification
	return status
}

// admits says whether a request is the call that a step is for, on the entry that was staged for it.
// The kernel has kept the folder locked since that lookup.
func (s stage) admits(a *act, call call, in *fuse.InHeader, name string) bool {
	return a.call == call && a.at == place{s.ino(in.NodeId), name} && a.staged.Load()
}

func (s stage) Mknod(cancel <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	a := s.actOf(&in.InHeader)
	switch {
	case a == nil:
		return s.handler.Mknod(cancel, in, name, out)
	case s.admits(a, callMknod, &in.InHeader, name):
		return showGhost(out, s.newGhost(false))
	case a.staged.Swap(false):
		a.cleared.Store(true)
		return fuse.Status(nameCleared)
	}
	return fuse.Status(calledOff)
}

func (s stage) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	a := s.actOf(&in.InHeader)
	switch {
	case a == nil:
		return s.handler.Create(cancel, in, name, out)
	case !s.admits(a, callCreate, &in.InHeader, name):
		return fuse.Status(calledOff)
	}
	out.OpenFlags = openFlags
	return showGhost(&out.EntryOut, s.newGhost(false))
}

func (s stage) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	a := s.actOf(&in.InHeader)
	switch {
	case a == nil:
		return s.handler.Mkdir(cancel, in, name, out)
	case !s.admits(a, callMkdir, &in.InHeader, name):
		return fuse.Status(calledOff)
	case s.inodes.Holds(a.now): // a program may be in it, and needs it back under its name
		return s.showNode(out, a.now)
	}
	return showGhost(out, s.newGhost(true))
}

func (s stage) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if a := s.actOf(in); a != nil {
		return s.remove(a, callUnlink, in, name)
	}
	return s.handler.Unlink(cancel, in, name)
}

func (s stage) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if a := s.actOf(in); a != nil {
		return s.remove(a, callRmdir, in, name)
	}
	return s.handler.Rmdir(cancel, in, name)
}

func (s stage) remove(a *act, call call, in *fuse.InHeader, name string) fuse.Status {
	if s.admits(a, call, in, name) && a.cleared.Load() {
		return fuse.OK
	}
	return fuse.Status(calledOff)
}
