package fusefs

import (
	"errors"
	"log/slog"
)

// Options say how to mount.
type Options struct {
	// Source is what df and mount show as the device. The default is "durafs".
	Source string
	// AllowOther lets other users in, as far as the files' modes allow. For
	// anyone but root it needs user_allow_other in /etc/fuse.conf.
	AllowOther bool
	// Unchecked lets the mounting user's programs do what root can, whatever the files'
	// owners and modes, and with no capability. It has no effect with AllowOther.
	Unchecked bool
	// Guard, if set, decides which threads may change a file's owner, mode or times, and use its
	// extended attributes. It is for an Unchecked mount: Landlock governs none of those calls.
	Guard Guard
	// OthersOnly promises that this process opens no file in the mount. Mount
	// then leaves out the one call into the mount that makes that safe: a
	// process that is killed while it waits for itself cannot exit.
	OthersOnly bool
	// StockLoop serves with go-fuse's own loop, which never polls. It is slower, and
	// uses less CPU. A process that has under two CPUs, or a quota of that, always does.
	StockLoop bool
	// With an Announcer, changes that are made by other means raise inotify events on the mount.
	Announcer *Announcer
	// Logger gets the errors that programs see as EIO. The default drops them.
	Logger *slog.Logger
}

// A Guard tells the threads that may use a mount from those that may not.
type Guard interface {
	Admits(tid int) bool
}

// GuardFunc makes a Guard of a function.
type GuardFunc func(tid int) bool

// Admits calls f.
func (f GuardFunc) Admits(tid int) bool { return f(tid) }

// ErrBusy means that a program is still using the mount.
var ErrBusy = errors.New("the mount is in use")

// An Announcer is a program that calls [Announce]. It is run while there are changes to announce.
type Announcer struct {
	// Command is its command line.
	Command []string
}

// command is nil for no announcer.
func (a *Announcer) command() []string {
	if a == nil {
		return nil
	}
	return a.Command
}
