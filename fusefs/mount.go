//go:build linux

package fusefs

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/fusehost"
	"github.com/durafs/durafs/vfscore"
)

// maxTransfer is the size of the largest read or write request.
const maxTransfer = 1 << 20

// Server serves one mount.
type Server struct {
	dir   string
	minor int // of the file system's device number
	done  chan struct{}

	gvisor   *gvisor   // nil on Linux itself
	replayer *replayer // may be nil

	covered  *mountinfo.Info // the dead mount beneath this one, if any
	clear    sync.Once
	clearErr error
}

// Mount mounts a view on a folder, and returns once it can be used. The mount
// is read-only if the view is. Callers act as themselves, whatever credentials
// the view has.
//
// Root can mount over a mount that [IsDead], so that no program reaches the folder
// itself in between. The dead mount goes when the new one does. fusermount refuses
// that to other users, who must call [ClearDead] first.
func Mount(view *billyfs.FS, dir string, opts Options) (*Server, error) {
	return mount(view, dir, opts, fusehost.GVisor())
}

func mount(view *billyfs.FS, dir string, opts Options, asGVisor bool) (*Server, error) {
	dir, err := filepath.Abs(dir)
	var dead *mountinfo.Info
	if err == nil {
		dead, err = keepOneDead(dir)
	}
	if err == nil && dead == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("mount: %w", err)
	}
	s := &Server{dir: dir, done: make(chan struct{}), covered: dead}
	if err := s.start(view.Inodes(), opts, asGVisor); err != nil {
		return nil, fmt.Errorf("mount %s: %w", dir, err)
	}
	return s, nil
}

func (s *Server) start(inodes billyfs.Inodes, opts Options, asGVisor bool) error {
	log := cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if asGVisor {
		opts.Announcer = nil // replays count on how Linux checks its cached names
	}
	h, err := newHandler(inodes, log, opts.Announcer.command())
	if err != nil {
		return err
	}
	h.guard, s.replayer = opts.Guard, h.replayer
	fd, err := attach(s.dir, inodes.ReadOnly(), opts)
	if err != nil {
		h.inodes.Detach()
		return err
	}
	if asGVisor {
		s.gvisor = newGVisor(h)
	} else if opts.Unchecked {
		h.places = &places{inodes: h.inodes, byIno: map[vfscore.Ino][]place{}}
	}
	server, err := s.newServer(fd, h, opts.StockLoop || !hasSpareCPU(os.DirFS("/")))
	if err != nil {
		h.inodes.Detach()
		return errors.Join(err, detach(s.dir, true))
	}
	go func() {
		server.Serve()
		h.inodes.Detach()
		if err := s.clearBeneath(); err != nil {
			log.Warn("a dead mount is left", "error", err)
		}
		close(s.done)
	}()
	// Only now, since gVisor may ask a mount for its line of the table.
	mounted, _ := topMount(s.dir)
	if mounted != nil {
		s.minor = mounted.Minor
	}
	if s.gvisor != nil {
		go h.notifier.run(s.gvisor, s.done)
		go func() {
			s.gvisor.attend(mounted, s.done)
			server.(*loop).end()
		}()
		if err := s.gvisor.checkRelease(s.dir); err != nil {
			return errors.Join(err, s.Unmount())
		}
		return nil
	}
	// Reads come in pieces of 128 KiB, unless root says otherwise after INIT.
	if limit, err := os.OpenFile(fmt.Sprintf("/sys/class/bdi/0:%d/read_ahead_kb", s.minor), os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprint(limit, maxTransfer>>10)
		_ = limit.Close()
	}
	go h.notifier.run(server, s.done)
	if s.replayer != nil {
		go s.replayer.run(s)
	}
	if !opts.OthersOnly {
		refusePolling(s.dir)
	}
	return nil
}

// server answers a device's requests, and closes it when the mount has ended.
type server interface {
	kernel
	Serve()
}

func (s *Server) newServer(fd int, h *handler, stock bool) (server, error) {
	opts := &fuse.MountOptions{
		MaxWrite: maxTransfer, MaxBackground: 16, MaxInflightRequestBytes: maxHeld, DisableSplice: true,
		EnableSymlinkCaching: true, ExplicitDataCacheControl: true,
		// With this, the kernel need not ask for security.capability at each write.
		ExtraCapabilities: fuse.CAP_HANDLE_KILLPRIV_V2 | fuse.CAP_NO_OPENDIR_SUPPORT,
		Logger:            slog.NewLogLogger(h.log.Handler(), slog.LevelWarn),
	}
	if s.gvisor != nil { // go-fuse's loop could not be ended
		l, err := newLoop(fd, h, s.gvisor, opts)
		if err == nil {
			l.mustBeEnded = true
		}
		return l, err
	}
	var answers fuse.RawFileSystem = h
	if h.replayer != nil {
		answers = stage{h}
	}
	if !stock {
		return newLoop(fd, h, answers, opts)
	}
	// go-fuse's own direct mount leaves the device open across exec, and a
	// child that has it would keep the mount hanging after a crash.
	return fuse.NewServer(answers, fmt.Sprint("/dev/fd/", fd), opts)
}

// refusePolling has the kernel learn that files here cannot be polled. Go polls
// each file that it opens, in a call that the garbage collector cannot stop, so
// a process that had to answer that itself could deadlock. go-fuse answers for
// this name.
func refusePolling(dir string) {
	fd, err := unix.Open(filepath.Join(dir, ".go-fuse-epoll-hack"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return // this process may not enter the mount, so it will open nothing
	}
	defer unix.Close(fd)
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
}

// Done is closed when the mount has ended, by whatever means.
func (s *Server) Done() <-chan struct{} { return s.done }

// Unmount removes the mount, or fails with ErrBusy. It commits nothing. Done may
// stay open after it, while another mount namespace has a copy of the mount.
func (s *Server) Unmount() error {
	defer s.replayer.pause(settleLimit)() // a replay keeps the mount busy
	// Files are closed in the background, so a mount stays busy for a moment.
	for delay := time.Millisecond; !s.ended(0); delay *= 2 {
		err := s.detach(false)
		if err == nil {
			s.ended(time.Second)
			return s.clearBeneath()
		}
		if !errors.Is(err, ErrBusy) || delay > 200*time.Millisecond {
			return fmt.Errorf("unmount %s: %w", s.dir, err)
		}
		time.Sleep(delay)
	}
	return nil
}

// Detach removes the mount at once. Programs that are using it go on, and Done
// is closed after the last of them.
func (s *Server) Detach() error {
	if s.ended(0) {
		return nil
	}
	if err := s.detach(true); err != nil {
		return fmt.Errorf("unmount %s: %w", s.dir, err)
	}
	return s.clearBeneath()
}

func (s *Server) detach(lazy bool) error {
	err := detach(s.where(), lazy)
	if err == nil && s.gvisor != nil {
		select {
		case s.gvisor.unmounted <- !lazy:
		default: // it has yet to take the last word
		}
	}
	return err
}

// clearBeneath removes the dead mount that this one has covered.
func (s *Server) clearBeneath() error {
	if s.covered != nil {
		s.clear.Do(func() { _, s.clearErr = ClearDead(placeOf(s.covered.Minor, s.dir)) })
	}
	return s.clearErr
}

func (s *Server) where() string { return placeOf(s.minor, s.dir) }

// placeOf returns where a file system that was mounted on dir is now: a folder above it may have been renamed.
func placeOf(minor int, dir string) string {
	mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Major != 0 || m.Minor != minor, false })
	if len(mounts) == 0 || slices.ContainsFunc(mounts, func(m *mountinfo.Info) bool { return m.Mountpoint == dir }) {
		return dir
	}
	return mounts[0].Mountpoint // the others are bind mounts of it
}

func (s *Server) ended(wait time.Duration) bool {
	select {
	case <-s.done:
	case <-time.After(wait):
	}
	return s.hasEnded()
}

func (s *Server) hasEnded() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}
