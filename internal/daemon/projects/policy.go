package projects

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/hostdir"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// folderWins is the policy for a project's folder: what the user has there keeps its path. If main had
// a newer version that was yet to be written, that gets another name, and is written beside it.
type folderWins struct {
	beside []rawtext.String // those other names
}

func (*folderWins) Aside(name string, n int) string {
	suffix := "~durafs"
	if n > 1 {
		suffix += fmt.Sprint("-", n)
	}
	folder, base := path.Split(name)
	return folder + treepath.Shorten(base, vfscore.MaxNameLen-len(suffix)) + suffix
}

func (p *folderWins) NoteAside(_ *vfscore.Edit, moved hostdir.Move) error {
	if name := rawtext.String("/" + moved.To); !slices.Contains(p.beside, name) { // a transaction may be tried again
		p.beside = append(p.beside, name)
	}
	return nil
}

func (*folderWins) Moves(*vfscore.Instant) ([]hostdir.Move, error) { return nil, nil }

func (p *folderWins) Apply(e *vfscore.Edit, changes hostdir.Changes, _ *gitignore.Rules) (hostdir.Applied, error) {
	t := taking{Edit: e, policy: p, exact: true, linked: map[uint64]string{}}
	err := changes(t.take)
	// A folder goes last, and only with all that is in it.
	for _, folder := range slices.Backward(t.goneFolders) {
		var left []vfscore.Entry
		if err == nil {
			left, err = e.List(folder)
		}
		if t.exact = t.exact && len(left) == 0; err == nil && len(left) == 0 {
			err = e.Put(folder, vfscore.State{})
		}
	}
	return hostdir.Applied{Exact: t.exact, Refused: !t.exact}, err
}

type taking struct {
	*vfscore.Edit
	policy      *folderWins
	exact       bool
	linked      map[uint64]string // the first name of each file that has several
	goneFolders []string
}

func (t *taking) take(c *hostdir.Change) error {
	held, err := t.State(c.Path)
	if err != nil {
		return err
	}
	version := treepath.VersionOf(held)
	unwritten := version.Exists() && !version.IsFolder() && !version.Like(c.Base) && !held.Like(c.State)
	switch {
	case c.State.Kind == 0 && version.IsFolder():
		t.goneFolders = append(t.goneFolders, c.Path)
		return nil
	case c.State.Kind == 0 && unwritten:
		t.exact = false
		return nil
	case c.State.Kind == 0:
		return t.Put(c.Path, c.State)
	case unwritten:
		err = t.putAside(c.Path, held)
	case !version.Exists():
		err = t.makeFolder(treepath.Parent(c.Path))
	}
	if err != nil {
		return err
	}
	if first := t.linked[c.State.Link]; first != "" {
		return t.Link(first, c.Path)
	}
	if c.State.Link != 0 {
		t.linked[c.State.Link] = c.Path
	}
	return t.Put(c.Path, c.State)
}

func (t *taking) putAside(name string, s vfscore.State) error {
	t.exact = false
	for n := 1; ; n++ {
		aside := t.policy.Aside(name, n)
		if held, err := t.State(aside); err != nil {
			return err
		} else if held.Kind == 0 {
			return errors.Join(t.Put(aside, s), t.policy.NoteAside(t.Edit, hostdir.Move{From: name, To: aside}))
		}
	}
}

// makeFolder brings back one that an apply has removed, and in which the user has put something meanwhile.
func (t *taking) makeFolder(name string) error {
	held, err := t.State(name)
	if err != nil || held.Kind == vfscore.KindDir {
		return err
	}
	if t.exact = false; held.Kind != 0 {
		err = t.putAside(name, held)
	} else {
		err = t.makeFolder(treepath.Parent(name))
	}
	if err != nil {
		return err
	}
	return t.Put(name, vfscore.State{Kind: vfscore.KindDir, Perm: 0o755})
}
