//go:build linux

package fusefs

import (
	"log/slog"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/vfscore"
)

// handler answers the kernel's requests. Those that it leaves to the default get
// ENOSYS, after which the kernel stops sending them. No request can be
// interrupted: each ends soon, and EINTR would surprise programs.
type handler struct {
	fuse.RawFileSystem
	inodes   billyfs.Inodes
	notifier *notifier
	replayer *replayer // may be nil
	places   *places
	guard    Guard // may be nil
	log      *slog.Logger
	kernel   uint64 // what the kernel can do; set before any other request

	valid uint64            // how long the kernel may cache an answer, in seconds
	given func(vfscore.Ino) // if set, hears of each hold that a reply gives the kernel
}

func newHandler(inodes billyfs.Inodes, log *slog.Logger, announcer []string) (*handler, error) {
	h := &handler{RawFileSystem: fuse.NewDefaultRawFileSystem(), log: log, valid: forever}
	h.notifier = newNotifier(h)
	var watcher vfscore.Watcher = h.notifier
	if len(announcer) > 0 {
		h.replayer = newReplayer(h, announcer)
		watcher = listener{h.notifier, h.replayer.backlog}
	}
	h.inodes = inodes.Attach(watcher)
	if _, err := h.inodes.Hold(inodes.Root()); err != nil {
		h.inodes.Detach()
		return nil, err
	}
	return h, nil
}

func (h *handler) Init(server *fuse.Server) { h.kernel = server.KernelSettings().Flags64() }

// as returns the view of a request's caller, whom the kernel has checked.
func (h *handler) as(in *fuse.InHeader) billyfs.Inodes {
	return h.inodes.Trusting(credOf(in))
}

func credOf(in *fuse.InHeader) billyfs.Cred { return billyfs.Cred{UID: in.Uid, GID: in.Gid} }

// A node id is an inode number, but the kernel calls any mount's root 1.
func (h *handler) ino(nodeID uint64) vfscore.Ino {
	if nodeID == fuse.FUSE_ROOT_ID {
		return h.inodes.Root()
	}
	return vfscore.Ino(nodeID)
}

func (h *handler) nodeID(ino vfscore.Ino) uint64 {
	if ino == h.inodes.Root() {
		return fuse.FUSE_ROOT_ID
	}
	return uint64(ino)
}

// Forget comes when the kernel drops an inode that count replies had given it.
func (h *handler) Forget(nodeID, count uint64) {
	if nodeID != fuse.FUSE_ROOT_ID {
		h.inodes.Release(h.ino(nodeID), count)
		h.places.released(h.ino(nodeID))
	}
}

func (h *handler) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	const block = 4096
	usage, err := h.inodes.Usage()
	free := uint64(usage.Available / block)
	*out = fuse.StatfsOut{
		Bsize: block, Frsize: block, NameLen: vfscore.MaxNameLen,
		Blocks: uint64(usage.Used+block-1)/block + free, Bfree: free, Bavail: free,
		// Only space limits nodes, and one takes well under a block.
		Files: uint64(usage.Nodes) + free, Ffree: free,
	}
	return h.status(err)
}
