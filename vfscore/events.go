package vfscore

import (
	"errors"
	"slices"

	"github.com/durafs/durafs/vfscore/internal/store"
)

// An Event is a change that a program may be watching for. With a Name, that entry of the folder
// Ino has changed. Without one, the node Ino has: a file's bytes if Content is set, or else attributes.
type Event struct {
	Change
	// Was and WasKind say what the entry led to before. They are zero if it is new.
	Was     Ino
	WasKind Kind
	// Held says that the listener's handle holds the node: Was, for an entry.
	Held bool
}

// A Listener is a Watcher that passes changes on to programs.
type Listener interface {
	Watcher
	// Happened reports what another handle did to a node that this one holds, or in a folder that
	// it holds. It may report other nodes too, when their folder is not known. The calls of
	// Changed for the same change come first. The tree is locked: it must only take a note.
	Happened(Event)
}

func entryEvent(dir int64, name string, was, wasKind int64) Event {
	return Event{Change: Change{Ino: Ino(dir), Name: name}, Was: Ino(was), WasKind: Kind(wasKind)}
}

// isNews leaves out the changes of a node that the events of entries stand for.
func isNews(n *store.Node, content bool) bool { return n.Nlink > 0 && (!content || !isFolder(n)) }

func (t *Tree) reportNode(n *node, content bool) {
	if isNews(&n.Node, content) {
		t.report(Event{Change: Change{Ino: n.ino(), Content: content}}, n.onlyName())
	}
}

// report gives an event to the listeners that may care. only is the node's one entry, if that is known.
func (t *Tree) report(e Event, only *entry) {
	for _, u := range t.users {
		if u == t.user || u.listener == nil {
			continue
		}
		cares := u.knows(e.Ino)
		if e.Name != "" {
			e.Held = u.knows(e.Was)
		} else {
			e.Held = cares
			cares = cares || only == nil || u.knows(Ino(only.Parent))
		}
		if cares {
			u.listener.Happened(e)
		}
	}
}

// onlyName returns the entry of a node that has just one, if that is known.
func (n *node) onlyName() *entry {
	if n.home != nil && n.home.Ino == n.Ino && n.nameCount() == 1 {
		return n.home
	}
	return nil
}

func (n *node) nameCount() int {
	if n.kind() == KindDir {
		return min(int(n.Nlink), 1)
	}
	return int(n.Nlink)
}

// Name is an entry of the folder Dir.
type Name struct {
	Dir  Ino
	Name string
}

// Names returns the entries that lead to a node, in no order. The root has none.
func (t *Tree) Names(ino Ino) ([]Name, error) {
	return inspect(t, ino, func(n *node) ([]Name, error) {
		if ino == RootIno || n.Nlink == 0 {
			return nil, nil
		}
		if e := n.onlyName(); e != nil {
			if still, err := t.leadsTo(e.Dirent); still || err != nil {
				return []Name{{Ino(e.Parent), e.Name}}, err
			}
		}
		names, err := t.storedNames(n)
		if err == nil && len(names) < n.nameCount() {
			names = t.addNewNames(names, n)
		}
		return names, err
	})
}

// storedNames returns those of a node's names in the store that it still has.
func (t *tree) storedNames(n *node) (names []Name, err error) {
	rows, err := t.w.store.DirentsOf(t.view, n.Ino)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		still, err := t.leadsTo(row)
		if err != nil {
			return nil, err
		}
		if still {
			names = append(names, Name{Ino(row.Parent), row.Name})
		}
	}
	return names, nil
}

// addNewNames adds a node's names that no finished commit has.
func (t *tree) addNewNames(names []Name, n *node) []Name {
	for _, dir := range t.changed {
		for e := range dir.changedEntries {
			if name := (Name{dir.ino(), e.Name}); e.Ino == n.Ino && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// leadsTo says whether an entry is still as d has it.
func (t *tree) leadsTo(d store.Dirent) (bool, error) {
	dir, err := t.node(Ino(d.Parent))
	if errors.Is(err, ErrStale) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	e, err := t.entry(dir, d.Name)
	return err == nil && e.Ino == d.Ino, err
}
