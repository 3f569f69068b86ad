//go:build linux

package fusefs

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// errElsewhere means that a name does not lead to the node that was meant.
var errElsewhere = errors.New("another node")

// perform runs in the announcer. Its calls would be real on any other file system. So it first makes sure of the mount,
// and then goes by descriptors, one name at a time, through no symlink and into no other mount. It leaves none open.
func (s step) perform() outcome {
	root, err := s.open(unix.AT_FDCWD, s.Mount, 0)
	if err != nil {
		return notMounted
	}
	defer unix.Close(root)
	// Device numbers are reused, but only this step's server knows the name.
	entrance, err := s.open(root, s.Secret, uint64(lobby))
	if err != nil {
		return notMounted
	}
	defer unix.Close(entrance)

	from, path := root, s.Path
	if s.ReadOnly {
		if from, err = writableCopy(root); err != nil {
			return readOnly
		}
		defer unix.Close(from)
	}
	if s.InLobby {
		path = append([]string{s.Secret}, path...)
	}
	dir, err := s.walk(from, path)
	if err != nil {
		return moved
	}
	defer unix.Close(dir)
	if err := s.call(dir); errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) {
		return refused
	}
	return done
}

// open returns a descriptor that only stands for a node of the mount, which has that number unless it is zero.
func (s step) open(dir int, name string, ino uint64) (int, error) {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if found, err := s.numberOf(fd); err != nil || ino != 0 && found != ino {
		_ = unix.Close(fd)
		return -1, errElsewhere
	}
	return fd, nil
}

// numberOf fails for a node of another file system. It asks no server.
func (s step) numberOf(fd int) (uint64, error) {
	var stat unix.Statx_t
	err := unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &stat)
	if err == nil && (stat.Dev_major != 0 || stat.Dev_minor != s.Minor) {
		err = errElsewhere
	}
	return stat.Ino, err
}

// walk opens the step's folder.
func (s step) walk(from int, path []string) (int, error) {
	dir, err := unix.FcntlInt(uintptr(from), unix.F_DUPFD_CLOEXEC, 0)
	for i := 0; i < len(path) && err == nil; i++ {
		parent, want := dir, uint64(0)
		if i == len(path)-1 {
			want = s.Dir
		}
		dir, err = s.open(parent, path[i], want)
		_ = unix.Close(parent)
	}
	return dir, err
}

// writableCopy makes a mount of the same file system that takes calls, and that no other process can reach.
// The mount itself stays read-only by a flag of its own, and the server refuses changes in any case.
func writableCopy(root int) (int, error) {
	config, err := unix.Fspick(root, "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(config)
	if err := errors.Join(unix.FsconfigSetFlag(config, "rw"), unix.FsconfigReconfigure(config)); err != nil {
		return -1, err
	}
	clone, err := unix.OpenTree(root, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	if err != nil {
		return -1, err
	}
	if err := unix.MountSetattr(clone, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}); err != nil {
		_ = unix.Close(clone)
		return -1, err
	}
	return clone, nil
}

func (s step) call(dir int) error {
	if s.Name == "" {
		return touch(dir)
	}
	if s.Call.isStaged() {
		return s.callStaged(dir)
	}
	node, err := s.open(dir, s.Name, s.Node)
	if err != nil {
		return err
	}
	defer unix.Close(node)
	switch s.Call {
	case callAttrib:
		return touch(node)
	case callModify:
		return touchContent(node)
	default:
		return openAndClose(node)
	}
}

func (s step) callStaged(dir int) error {
	// The kernel checks this only after it has dropped the name's entry.
	if err := unix.Access(pathOf(dir), unix.W_OK); errors.Is(err, unix.EACCES) {
		return err
	}
	if s.Call == callCreate {
		return create(dir, s.Name)
	}
	if s.Call == callMkdir {
		return unix.Mkdirat(dir, s.Name, 0o700)
	}
	// mknod always asks the server for its name. So for the calls below, one that fails gets the name out of the cache.
	if err := unix.Mknodat(dir, s.Name, unix.S_IFREG|0o600, 0); !errors.Is(err, nameCleared) {
		return err
	}
	switch s.Call {
	case callUnlink:
		return unix.Unlinkat(dir, s.Name, 0)
	case callRmdir:
		return unix.Unlinkat(dir, s.Name, unix.AT_REMOVEDIR)
	default:
		return s.closeGhost(dir)
	}
}

func create(dir int, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(touchContent(fd), unix.Close(fd))
}

func (s step) closeGhost(dir int) error {
	node, err := s.open(dir, s.Name, 0)
	if err != nil {
		return err
	}
	defer unix.Close(node)
	if ino, err := s.numberOf(node); err != nil || !isGhost(ino) {
		return errElsewhere
	}
	return openAndClose(node)
}

// pathOf leads to a descriptor's own node, even if that is a symlink.
func pathOf(fd int) string { return fmt.Sprint("/proc/self/fd/", fd) }

// touch sets both times, which the kernel reports as a change of attributes.
func touch(node int) error { return unix.UtimesNanoAt(unix.AT_FDCWD, pathOf(node), nil, 0) }

// touchContent sets the mtime alone, which the kernel reports as a change of content.
func touchContent(node int) error {
	return unix.UtimesNanoAt(unix.AT_FDCWD, pathOf(node), []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Nsec: unix.UTIME_NOW}}, 0)
}

// openAndClose does not wait for another program's lease.
func openAndClose(node int) error {
	fd, err := unix.Open(pathOf(node), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}
