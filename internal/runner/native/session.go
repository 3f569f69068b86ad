package native

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
)

// A Session is a command that a user runs on a copy of a folder. It can read the host, but for what is hidden.
type Session struct {
	Argv, Env []string
	// Site holds the copy, and Folder is the original. Both are real paths. The command starts in Dir, relative to the copy.
	Site, Folder, Dir string
	// Home is the real path of the user's.
	Home string
	// Hidden are paths that only a Grant of the same path, or of one under it, can show.
	Hidden []string
	// Closed are hidden folders in whose place nothing can be made either.
	Closed []string
	Grants []Grant
	// NoNetwork leaves it none. So does Proxy, but for the connections to a listener, which that is given to serve.
	NoNetwork bool
	Proxy     func(net.Listener)
	// Files are its standard input, output and error. With Terminal, the first becomes its controlling terminal.
	Files    [3]*os.File
	Terminal bool
}

// A Grant is a path that a session may read, or also write.
type Grant struct {
	Path  string
	Write bool
	// Instead, if set, is what the session finds at Path in place of the host's own. It needs SessionSandbox.Rebinds.
	Instead string
	// Work, if set, is a spare folder beside Instead. With it, the host's own shows through Instead where the system can do that.
	Work string
}

// A sessionMechanism is a mechanism that can also confine a session.
type sessionMechanism interface {
	sessionGaps() []string
	// planSession says how to start one. self is the argv of SessionMain, and temp a folder of the host, for it alone.
	planSession(s Session, self []string, temp string) (*sessionPlan, error)
}

// A sessionPlan says how to start the process that is SessionMain, and what to tell it.
type sessionPlan struct {
	argv  []string
	order sessionOrder
	// simpler, if set, is the argv to try if that one fails.
	simpler []string
}

// SessionSandbox starts sessions.
type SessionSandbox struct {
	Confinement
	// Rebinds says that it can show one path at another. The copy is then at the original's path, and otherwise at its own.
	Rebinds bool

	mechanism sessionMechanism
	opts      Options
}

// NewSessionSandbox finds the best mechanism that works. self is the argv that re-executes this program into SessionMain.
func NewSessionSandbox(opts Options, self []string) (*SessionSandbox, error) {
	m, err := New(opts).probe()
	if err != nil {
		return nil, fmt.Errorf("nothing can confine the command (%w): %s", err, remedy)
	}
	opts.Self = self
	confiner := m.(sessionMechanism) // as all are that a probe can find
	return &SessionSandbox{Confinement{m.name(), confiner.sessionGaps()}, m.name() == "bubblewrap", confiner, opts}, nil
}

// A step is a grant, or a path to hide.
type step struct {
	Grant
	hides bool
}

// steps returns them by their real paths, in the order in which each overrules those before it.
func (s Session) steps() (steps []step) {
	for _, path := range slices.Concat(s.Hidden, s.Closed) {
		if path = resolve(path, s.Folder); !within(path, s.Folder) {
			steps = append(steps, step{Grant{Path: path}, true})
		}
	}
	for _, g := range s.Grants {
		g.Path = resolve(g.Path, s.Folder)
		steps = append(steps, step{Grant: g})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.Path, b.Path) })
	return steps
}

// planOnHost is the plan of a session that has the host's paths.
func (s Session) planOnHost(self []string, temp string) *sessionPlan {
	pl := &sessionPlan{argv: self, order: s.orderAt(s.Site, temp)}
	pl.order.Temp = temp
	return pl
}

// orderAt is the order of a session that sees the copy and its temporary folder at these paths.
func (s Session) orderAt(site, temp string) sessionOrder {
	dir := filepath.Join(site, s.Dir)
	return sessionOrder{
		Argv: s.Argv, Dir: dir, Env: slices.Concat(s.Env, []string{"PWD=" + dir, "TMPDIR=" + temp}),
		Terminal: s.Terminal, Proxy: s.Proxy != nil,
	}
}
