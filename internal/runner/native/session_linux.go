package native

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// sessionInit is where a session under bwrap finds this program.
const sessionInit = "/run/.durafs"

// maxBubblewrapArgs is bwrap's own limit.
const maxBubblewrapArgs = 9000

// hostView is what a session may read, and the places that it must not though they lie in a writable grant.
func (s Session) hostView(steps []step) (v view, masks []string) {
	// These hold the host's devices and most of its sockets. A session has its own.
	holes := []string{"/proc", "/dev", "/run", "/tmp"}
	holes = append(holes, slices.DeleteFunc(socketsIn([]link{{"/", "/"}}, s.Folder), isShutAway)...)
	for _, st := range steps {
		// A mount needs a place, which cannot be made in a folder that is read-only.
		if _, err := os.Lstat(st.Path); st.hides || err != nil {
			holes = append(holes, st.Path)
		}
	}
	shown := []string{"/", s.Home, resolve("/etc/resolv.conf", s.Folder), "/run/media", "/run/current-system", "/run/opengl-driver"}
	var writable []string
	for _, st := range steps {
		if st.Write {
			writable = append(writable, st.Path)
		} else if !st.hides && st.Instead == "" && !withinAny(st.Path, writable) && !within(st.Path, s.Folder) {
			shown = append(shown, st.Path)
		}
	}
	for _, path := range shown {
		if _, err := os.Stat(path); err == nil && !withinAny(path, v.trees) {
			v.carve(path, slices.DeleteFunc(slices.Clone(holes), func(hole string) bool { return within(path, hole) }))
		}
	}
	slices.SortFunc(v.links, func(a, b link) int { return cmp.Compare(a.name, b.name) })
	slices.Sort(v.trees)
	v.links, v.trees = slices.Compact(v.links), slices.Compact(v.trees)
	// A writable folder is whole, so that new names in it last.
	v.trees = slices.DeleteFunc(v.trees, func(tree string) bool { return withinAny(tree, writable) })
	v.links = slices.DeleteFunc(v.links, func(l link) bool { return withinAny(l.name, writable) })
	for _, hole := range holes {
		granted := slices.ContainsFunc(steps, func(st step) bool { return st.Path == hole && !st.hides })
		if _, err := os.Stat(hole); err == nil && withinAny(hole, writable) && !granted {
			masks = append(masks, hole)
		}
	}
	return v, masks
}

// isShutAway says whether a path lies in another user's private folder. Root can see into that, but not from a sandbox.
func isShutAway(path string) bool {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		var info unix.Stat_t
		if unix.Stat(dir, &info) != nil {
			return true
		}
		groups, _ := os.Getgroups()
		inGroup := slices.Contains(append(groups, os.Getegid()), int(info.Gid))
		if int(info.Uid) != os.Geteuid() && info.Mode&unix.S_IXOTH == 0 && (!inGroup || info.Mode&unix.S_IXGRP == 0) {
			return true
		}
	}
	return false
}

func (b bubblewrap) sessionGaps() []string {
	gaps := b.gaps(Policy{})
	if b.abi < abiScopes {
		gaps = append(gaps, "With the network on, a command can reach the host's abstract Unix sockets, such as an X server's.")
	}
	return gaps
}

func (b bubblewrap) planSession(s Session, self []string, _ string) (*sessionPlan, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, err
	}
	code, err := filter{nests: true, unixSockets: true, internet: true, idleChown: os.Geteuid() == 0}.assemble()
	if err != nil {
		return nil, err
	}
	start := []string{program, "--unshare-user-try", "--unshare-ipc", "--unshare-pid", "--as-pid-1", "--new-session", "--cap-drop", "ALL"}
	if s.NoNetwork || s.Proxy != nil {
		start = append(start, "--unshare-net")
	}
	start = append(start, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/run", "--dir", "/run/user", "--ro-bind", self[0], sessionInit)
	if os.Geteuid() == 0 { // who needs no capability to write to /proc/sys
		start = append(start, "--remount-ro", "/proc")
	}
	end := slices.Concat([]string{"--remount-ro", "/", "--chdir", "/", "--", sessionInit}, self[1:])

	pl := &sessionPlan{order: s.orderAt(s.Folder, "/tmp")}
	pl.order.Env = append(pl.order.Env, "XDG_RUNTIME_DIR=/run/user")
	pl.order.Landlock = &landlockOrder{ABI: b.abi, Filter: code, Namespaced: true}
	layered, plain := s.mounts()
	pl.argv, pl.simpler = slices.Concat(start, layered, end), slices.Concat(start, plain, end)
	if len(pl.argv) > maxBubblewrapArgs {
		return nil, errors.New("the folders that hold hidden paths, such as your home, have thousands of entries: move some into a subfolder")
	}
	return pl, nil
}

// mounts returns the options that give a session its files, with layers and without. Those take bwrap 0.10 and Linux 5.11.
func (s Session) mounts() (layered, plain []string) {
	type mount struct {
		path           string
		plain, layered []string
	}
	var mounts []mount
	add := func(path string, args ...string) { mounts = append(mounts, mount{path, args, args}) }
	steps := s.steps()
	v, masks := s.hostView(steps)

	// Tools expect to make new files in the home. Those are gone at the end.
	if !withinAny(s.Home, v.trees) {
		add(s.Home, "--tmpfs", s.Home)
	}
	for _, tree := range v.trees {
		add(tree, "--ro-bind-try", tree, tree)
	}
	for _, l := range v.links {
		add(l.name, "--symlink", l.target, l.name)
	}
	add(s.Folder, "--bind", s.Site, s.Folder)
	for _, st := range steps {
		switch {
		case st.Write:
			add(st.Path, "--bind", cmp.Or(st.Instead, st.Path), st.Path)
		case !st.hides && (st.Instead != "" || !holdsAny(st.Path, v.trees)):
			add(st.Path, "--ro-bind-try", cmp.Or(st.Instead, st.Path), st.Path)
		}
		if info, err := os.Stat(st.Path); st.Work != "" && err == nil && info.IsDir() {
			mounts[len(mounts)-1].layered = []string{"--overlay-src", st.Path, "--overlay", st.Instead, st.Work, st.Path}
		}
	}
	for _, path := range s.Closed {
		path = resolve(path, s.Folder)
		masks = append(masks, path)
	}
	var last []string // which come after what is mounted in them
	for _, path := range masks {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			add(path, "--tmpfs", path)
			last = append(last, "--remount-ro", path)
		} else if err == nil {
			add(path, "--ro-bind", os.DevNull, path)
		}
	}

	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(a.path, b.path) })
	for _, m := range mounts {
		layered, plain = append(layered, m.layered...), append(plain, m.plain...)
	}
	return append(layered, last...), append(plain, last...)
}

func (l landlocked) sessionGaps() []string {
	return append(l.gaps(Policy{}), "A command can use the user's other terminals, and change all of an agent's settings.")
}

func (l landlocked) planSession(s Session, self []string, temp string) (*sessionPlan, error) {
	if s.Proxy != nil {
		return nil, errors.New("it cannot limit the network to some domains: " + remedy)
	}
	code, err := filter{unixSockets: l.abi >= abiUnixSockets, internet: !s.NoNetwork, sharedHost: true, idleChown: os.Geteuid() == 0}.assemble()
	if err != nil {
		return nil, err
	}
	steps := s.steps()
	v, _ := s.hostView(steps)
	o := &landlockOrder{
		ABI: l.abi, Filter: code,
		Read:    append(v.trees, s.Folder, "/proc", "/dev/random", "/dev/urandom"),
		Write:   []string{s.Site, temp, "/dev/null", "/dev/zero", "/dev/full", "/dev/shm"},
		Devices: []string{"/dev/tty", "/dev/ptmx", "/dev/pts"},
	}
	for _, st := range steps {
		if st.Write {
			o.Write = append(o.Write, st.Path)
		}
	}
	pl := s.planOnHost(self, temp)
	pl.order.Landlock = o
	return pl, nil
}
