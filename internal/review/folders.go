package review

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// arrange treats folders as git does: one is there for what lies in it. So a folder that From has removed stays while
// Into has something in it, and one that Into has removed comes back for a new file.
func (p *planning) arrange() error {
	for _, a := range slices.Backward(p.files) {
		if err := p.changeFolder(a); err != nil {
			return err
		}
	}
	slices.SortStableFunc(p.puts, func(a, b put) int { return strings.Compare(a.path, b.path) })
	for _, file := range p.puts {
		if err := cmp.Or(p.place(file), p.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// changeFolder plans for what From has done to a folder itself, after all that lies in it.
func (p *planning) changeFolder(a vfscore.Alteration) error {
	if !isFolder(a.Before) && !isFolder(a.After) {
		return nil
	}
	ours, err := p.Into.State(a.Path)
	switch {
	case err != nil, !isFolder(ours) && isFolder(a.Before):
	case !isFolder(a.After):
		var left []vfscore.Entry
		if left, err = p.writes.leftIn(a.Path); len(left) == 0 {
			p.writes.remove(a.Path)
		}
	case isFolder(a.Before):
		if merged := withAttributes(ours, a.Before, ours, a.After); !merged.Like(ours) {
			p.writes.set(put{version: version{a.Path, merged}})
			p.done[a.Path] = api.StatusChanged
		}
	case !isFolder(ours):
		var empty bool
		if empty, err = p.isFoldersOwn(a); empty {
			p.puts = append(p.puts, put{version: version{a.Path, a.After}})
		}
	}
	return err
}

// place plans for a file or an empty folder to be written, with the folders above it.
func (p *planning) place(file put) error {
	for end := 0; end < len(file.path); {
		if next := strings.IndexByte(file.path[end+1:], '/'); next >= 0 {
			end += 1 + next
		} else {
			end = len(file.path)
		}
		at, wanted := file.path[:end], file
		if end < len(file.path) {
			wanted = put{version: version{at, vfscore.State{Kind: vfscore.KindDir}}}
		}
		to, err := p.claim(wanted)
		if err != nil || to == "" {
			return err
		}
		if to != at {
			file.path = to + file.path[end:]
			return p.place(file)
		}
	}
	return nil
}

// claim writes something at its path, whose folder is there. If something else stays in the way, it
// returns another path to use, or none.
func (p *planning) claim(wanted put) (string, error) {
	at := wanted.path
	if to, decided := p.detours[at]; decided {
		return to, nil
	}
	ours, err := p.writes.state(at)
	if err != nil || isFolder(ours) && isFolder(wanted.State) {
		return at, err
	}
	if ours.Kind != 0 && isFolder(ours) != isFolder(wanted.State) {
		if wins, err := p.settleClash(at, ours.Kind, wanted.Kind); !wins {
			return p.detours[at], err
		}
	}
	if isFolder(wanted.State) && wanted.Perm == 0 {
		if wanted.State, err = p.From.State(at); !isFolder(wanted.State) {
			wanted.State = vfscore.State{Kind: vfscore.KindDir, Perm: 0o755}
		}
	} else if !wanted.gits {
		p.done[at] = wanted.status(ours)
	}
	p.writes.set(wanted)
	return at, err
}

// settleClash is for a path at which one side has a folder and the other has none. It says whether From gets the path.
func (p *planning) settleClash(at string, ours, theirs vfscore.Kind) (wins bool, err error) {
	ignored, others, err := p.survey(at, ours)
	if err != nil || !ignored && !others {
		return err == nil, err
	}
	c := api.ApplyConflict{Conflict: api.Conflict{Path: wirePath(at), From: api.StatusAdded, Into: api.StatusAdded}, Why: "one side has a folder there"}
	if base, err := p.Base.State(at); err != nil {
		return false, err
	} else if base.Kind != 0 {
		c.From, c.Into = api.StatusChanged, api.StatusChanged
	}
	v, err := p.judge(at, at, theirs)
	c.ID, c.Settled = v.id, v.settled
	keepBoth := c.Settled == api.SettledBoth
	if !others && !v.asked && c.Settled != api.PreferFrom {
		// What git ignores stops no apply, but may be the only copy of a database.
		c.Settled, c.Why, keepBoth = api.PreferInto, "what git ignores is in the way", true
	}
	switch {
	case err != nil, c.Settled == api.PreferFrom:
	case keepBoth:
		p.detours[at], err = p.beside(at)
		c.KeptAs = wirePath(p.detours[at])
	default:
		p.detours[at] = ""
	}
	p.record(at, c)
	return err == nil && c.Settled == api.PreferFrom, err
}

// survey says what is left at a path of Into, beside folders: whether anything that git ignores, and whether anything else.
func (p *planning) survey(at string, kind vfscore.Kind) (ignored, others bool, err error) {
	if kind != vfscore.KindDir {
		ignored, err = p.ignores.covers(at, kind)
		return ignored, !ignored, err
	}
	left, err := p.writes.leftIn(at)
	if whole, coverErr := p.ignores.covers(at, kind); whole || coverErr != nil {
		return len(left) > 0, false, errors.Join(err, coverErr)
	}
	for i := 0; i < len(left) && err == nil && !others; i++ {
		var below bool
		below, others, err = p.survey(at+"/"+left[i].Name, left[i].Kind)
		ignored = ignored || below
	}
	return ignored, others, err
}

// beside returns a path next to another, for From's version of that, which neither side has.
func (p *planning) beside(at string) (string, error) {
	for try := 1; ; try++ {
		suffix := "~" + p.source
		if try > 1 {
			suffix += fmt.Sprint("-", try)
		}
		other := treepath.Under(treepath.Parent(at)) + treepath.Shorten(path.Base(at), vfscore.MaxNameLen-len(suffix)) + suffix
		ours, ourErr := p.writes.state(other)
		theirs, err := p.From.State(other)
		if err = errors.Join(ourErr, err); err != nil || ours.Kind == 0 && theirs.Kind == 0 {
			return other, err
		}
	}
}
