package mounts

import (
	"cmp"
	"os"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/fusefs"
	"github.com/durafs/durafs/internal/daemon/records"
)

// loopVariable, in the daemon's environment, can turn off polling.
const loopVariable = "DURAFS_FUSE_LOOP"

// FUSE has the functions of fusefs that reach the kernel.
type FUSE interface {
	Available() error
	Mount(view *billyfs.FS, dir string, opts fusefs.Options) (Server, error)
	IsDead(dir string) bool
	ClearDead(dir string) (cleared bool, err error)
}

// HostFUSE returns the host's own. announcer is the command line of a process that calls [fusefs.Announce].
func HostFUSE(announcer []string) FUSE { return hostFUSE{announcer} }

type hostFUSE struct{ announcer []string }

func (hostFUSE) Available() error                   { return fusefs.Available() }
func (hostFUSE) IsDead(dir string) bool             { return fusefs.IsDead(dir) }
func (hostFUSE) ClearDead(dir string) (bool, error) { return fusefs.ClearDead(dir) }

func (f hostFUSE) Mount(view *billyfs.FS, dir string, opts fusefs.Options) (Server, error) {
	opts.Announcer = &fusefs.Announcer{Command: f.announcer}
	return fusefs.Mount(view, dir, opts)
}

func (t *Table) mountFUSE(view *billyfs.FS, record records.Mount) (Server, error) {
	dir := string(record.Dir)
	t.keepRecord(record)
	opts := fusefs.Options{
		Source: string(cmp.Or(record.Label, t.home.Shorten(record.Workspace))), AllowOther: record.AllowOther,
		OthersOnly: true, StockLoop: os.Getenv(loopVariable) == "stock", Logger: t.log.With("dir", dir),
	}
	// Root's runs have no capabilities, so their mount is what gives them root's rights in the workspace.
	if os.Geteuid() == 0 && t.home.IsSite(dir) {
		opts.Unchecked, opts.Guard = true, fusefs.GuardFunc(func(tid int) bool { return t.Admits(dir, tid) })
	}
	return t.fuse.Mount(view, dir, opts)
}
