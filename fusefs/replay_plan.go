//go:build linux

package fusefs

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"sync"

	"github.com/durafs/durafs/vfscore"
)

// batch turns the notes of one backlog into steps. It goes by what the tree has now: a
// change that has come since then has a note in the next backlog, or has raised its own event.
type batch struct {
	r       *replayer
	paths   map[vfscore.Ino][]string // of folders, from the mount's root
	entries map[place]bool           // the names that have notes, whose events stand for those of their nodes too
	watched func() bool
	// abandoned says that a step has failed in a way in which all would.
	abandoned bool
}

func newBatch(r *replayer, notes []*note) *batch {
	b := &batch{r: r, paths: map[vfscore.Ino][]string{}, entries: map[place]bool{}}
	b.watched = sync.OnceValue(func() bool { return r.audience.watches(r.server.minor) })
	for _, n := range notes {
		b.entries[n.at] = true
	}
	return b
}

func (b *batch) replay(n *note) {
	if n.at.name != "" {
		b.entry(n)
	} else {
		b.node(n)
	}
}

// entry replays what has happened to a name. A rename is a removal and a creation.
func (b *batch) entry(n *note) {
	inodes := b.r.h.inodes
	now, err := inodes.Lookup(n.at.dir, n.at.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || !inodes.Holds(n.at.dir) {
		return
	}
	c := cue{at: n.at, now: now.Ino, was: n.was}
	switch {
	case n.fresh && now.Ino != 0:
		b.create(c, now)
	case n.was == 0:
	case now.Ino == n.was && now.Kind != vfscore.KindFile:
		b.step(callAttrib, c)
	case now.Kind == vfscore.KindFile && n.wasKind == vfscore.KindFile:
		b.write(c, now)
		b.retire(n.was)
	default:
		if n.wasKind == vfscore.KindDir {
			b.step(callRmdir, c)
		} else {
			b.step(callUnlink, c)
		}
		if now.Ino != 0 {
			b.create(c, now)
		}
	}
}

func (b *batch) create(c cue, a vfscore.Attr) {
	switch a.Kind {
	case vfscore.KindDir:
		b.step(callMkdir, c)
	case vfscore.KindFile:
		b.step(callCreate, c)
	default:
		b.step(callMknod, c)
	}
}

func (b *batch) write(c cue, a vfscore.Attr) {
	b.step(callModify, c)
	if a.Perm&0o111 != 0 { // to open a program for writing would make its exec fail with ETXTBSY
		b.step(callCloseGhost, c)
	} else {
		b.step(callClose, c)
	}
}

// retire tells those who watch a replaced file itself that it has gone. Its folder hears nothing of that.
func (b *batch) retire(ino vfscore.Ino) {
	if b.r.h.isDead(ino) {
		name := strconv.FormatUint(uint64(ino), 10)
		b.perform(cue{at: place{lobby, name}, was: ino}, step{Call: callUnlink, InLobby: true, Dir: uint64(lobby), Name: name})
	}
}

// node replays a change of a node, under each of its names that can be watched.
func (b *batch) node(n *note) {
	inodes, ino := b.r.h.inodes, n.at.dir
	if ino == inodes.Root() {
		b.step(callAttrib, cue{at: n.at})
		return
	}
	a, err := inodes.GetAttr(ino)
	if err != nil {
		return
	}
	names, _ := inodes.Names(ino) // whoever reads the node meets any error
	held := inodes.Holds(ino)
	for _, name := range names {
		c := cue{at: place{name.Dir, name.Name}, now: ino}
		if !held && (b.entries[c.at] || !inodes.Holds(name.Dir)) {
			continue
		}
		if n.attrs {
			b.step(callAttrib, c)
		}
		if n.content && a.Kind == vfscore.KindFile {
			b.write(c, a)
		}
	}
}

// step makes one call on a name. If the announcer may not, the folder gets an
// event of its own instead, on which most watchers read it again.
func (b *batch) step(call call, c cue) {
	result := b.stepInFolder(call, c)
	if result == moved {
		clear(b.paths)
		result = b.stepInFolder(call, c)
	}
	if result == inUse {
		b.stepInUse(call, c)
	}
	if result == refused && c.at.name != "" && call != callClose && call != callCloseGhost {
		b.stepInFolder(callAttrib, cue{at: place{dir: c.at.dir}})
	}
}

// stepInUse disturbs the users of a node only for the sake of a watcher. In case one
// was not found, the name still gets an event, of the kind that needs no staging.
func (b *batch) stepInUse(call call, c cue) {
	switch c.bold = b.watched(); {
	case c.bold:
		b.step(call, c)
	case call == callCreate:
		b.step(callModify, c)
	case call == callMkdir, call == callMknod:
		b.step(callAttrib, c)
	}
}

func (b *batch) stepInFolder(call call, c cue) outcome {
	s := step{Call: call, Dir: uint64(c.at.dir), Name: c.at.name, Node: uint64(c.now)}
	var found bool
	if s.Path, found = b.pathOf(c.at.dir); !found {
		if !b.r.h.isDead(c.at.dir) {
			return done // it is not in this mount
		}
		s.InLobby, s.Path = true, []string{strconv.FormatUint(s.Dir, 10)}
	}
	return b.perform(c, s)
}

func (b *batch) perform(c cue, s step) outcome {
	if b.abandoned {
		return broken
	}
	result := b.r.perform(c, s)
	b.abandoned = result == notMounted || result == readOnly || result == broken
	return result
}

// pathOf traces a folder to the mount's root.
func (b *batch) pathOf(dir vfscore.Ino) (path []string, found bool) {
	if path, found = b.paths[dir]; found {
		return path, true
	}
	inodes, passed := b.r.h.inodes, map[vfscore.Ino]bool{}
	for at := dir; at != inodes.Root(); {
		names, _ := inodes.Names(at)
		if len(names) == 0 || passed[at] { // renames can lead the trace in a circle
			return nil, false
		}
		passed[at] = true
		path, at = append(path, names[0].Name), names[0].Dir
	}
	slices.Reverse(path)
	b.paths[dir] = path
	return path, true
}
