package review

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/linemerge"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// The largest text that is merged by lines.
const (
	maxTextBytes = 16 << 20
	maxTextLines = 1 << 20
)

// How much of the lines in conflict a report has.
const (
	maxHunks       = 20 // of a file
	maxHunkBytes   = 4 << 10
	maxReportBytes = 4 << 20
)

// triple is one file as the three trees have it: the base, Into and From.
type triple struct {
	base, ours, theirs version
	// others has the file in the trees' other bases, where those differ. Nobody knows which is the newer, in which of its lines.
	others []vfscore.State
}

// atBase says whether a side has the file as a base does, and so has not changed it. Of sides at different bases, one has, but nobody knows which.
func (t triple) atBase(side, otherSide version, same func(a, b vfscore.State) bool) bool {
	has := func(v version) bool {
		return same(v.State, t.base.State) || slices.ContainsFunc(t.others, func(base vfscore.State) bool { return same(v.State, base) })
	}
	return has(side) && (t.others == nil || !has(otherSide))
}

// mergeFiles plans for all that is not a folder. Additions come last, since some are the new names of other files.
func (p *planning) mergeFiles() error {
	theirs := map[string]bool{}
	for _, a := range p.files {
		theirs[a.Path] = true
	}
	merged := map[string]bool{}
	for _, additions := range []bool{false, true} {
		for _, a := range p.files {
			if isLeaf(a.Before) == additions || merged[a.Path] || additions && !isLeaf(a.After) && a.Others == nil {
				continue
			}
			t, err := p.tripleOf(a, theirs)
			if merged[t.theirs.path] = true; err == nil {
				err = p.mergeFile(t)
			}
			if err := cmp.Or(err, p.ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planning) target(path string) (version, error) {
	s, err := p.Into.State(path)
	return versionOf(path, s), err
}

// tripleOf follows a file to its new name on either side, if both sides have done something to it.
func (p *planning) tripleOf(a vfscore.Alteration, changedByThem map[string]bool) (t triple, err error) {
	t = triple{base: versionOf(a.Path, a.Before), theirs: versionOf(a.Path, a.After)}
	for _, other := range a.Others {
		t.others = append(t.others, versionOf(a.Path, other).State)
	}
	if t.ours, err = p.target(a.Path); err != nil || !t.base.exists() || t.ours.Like(t.base.State) {
		return t, err
	}
	var ours, theirs map[string]version
	if !t.ours.exists() {
		if ours, err = p.ourRenames(); err != nil {
			return t, err
		}
	}
	if !t.theirs.exists() {
		if theirs, err = p.theirRenames(); err != nil {
			return t, err
		}
	}
	if to := theirs[a.Path]; to.exists() {
		there, err := p.target(to.path)
		if err != nil {
			return t, err
		}
		if !there.exists() || ours[a.Path].path == to.path {
			t.theirs = to
		}
	}
	if to := ours[a.Path]; to.exists() && (to.path == t.theirs.path || !changedByThem[to.path]) {
		t.ours, err = p.target(to.path)
	}
	return t, err
}

func (p *planning) mergeFile(t triple) error {
	weMoved, theyMoved := t.ours.path != t.base.path, t.theirs.path != t.base.path
	switch {
	case !t.ours.exists() && !t.theirs.exists(), t.ours.path == t.theirs.path && t.ours.Like(t.theirs.State):
		return nil
	case !theyMoved && t.atBase(t.theirs, t.ours, vfscore.State.Like):
		return nil
	case !weMoved && t.atBase(t.ours, t.theirs, vfscore.State.Like):
		p.replace(t.ours, put{version: t.theirs})
		return nil
	case !t.ours.exists(), !t.theirs.exists(), weMoved && theyMoved && t.ours.path != t.theirs.path:
		return p.conflictOverWhole(t, "")
	}
	result := put{version: t.ours}
	switch {
	case sameContent(t.ours.State, t.theirs.State), t.atBase(t.theirs, t.ours, sameContent):
	case t.atBase(t.ours, t.theirs, sameContent):
		result.State = t.theirs.State
	case t.ours.Kind != vfscore.KindFile || t.theirs.Kind != vfscore.KindFile:
		return p.conflictOverWhole(t, "")
	default:
		obstacle, err := p.mergeLines(t, &result)
		if err != nil {
			return err
		}
		if obstacle != "" {
			return p.conflictOverWhole(t, obstacle)
		}
	}
	if t.ours.Kind == t.theirs.Kind {
		result.State = withAttributes(result.State, t.base.State, t.ours.State, t.theirs.State)
	}
	if theyMoved {
		result.path = t.theirs.path
	}
	if result.content != nil || result.path != t.ours.path || !result.Like(t.ours.State) {
		p.replace(t.ours, result)
	}
	return nil
}

// withAttributes gives a state each bit of the mode as the side that changed it has it, and their xattrs unless ours have changed.
func withAttributes(s, base, ours, theirs vfscore.State) vfscore.State {
	if base.Kind != ours.Kind {
		base = vfscore.State{Perm: theirs.Perm&^0o111 | ours.Perm&theirs.Perm&0o111} // either side can make it executable
	}
	s.Perm, s.Xattrs = ours.Perm^(base.Perm^theirs.Perm)&^(base.Perm^ours.Perm), ours.Xattrs
	if (vfscore.State{Xattrs: base.Xattrs}).Like(vfscore.State{Xattrs: ours.Xattrs}) {
		s.Xattrs = theirs.Xattrs
	}
	return s
}

// replace plans for the branch's version of a file to give way to another, which may be none or lie elsewhere.
func (p *planning) replace(ours version, with put) {
	if ours.exists() && (!with.exists() || with.path != ours.path) {
		p.writes.remove(ours.path)
		p.done[ours.path] = api.StatusRemoved
	}
	if with.exists() {
		p.puts = append(p.puts, with)
	}
}

// mergeLines gives result the merged text, or says why there is none.
func (p *planning) mergeLines(t triple, result *put) (obstacle string, err error) {
	files := append([]vfscore.State{t.ours.State, t.theirs.State, t.base.State}, t.others...)
	texts := make([][]byte, len(files))
	for i, file := range files {
		if file.Size <= maxTextBytes {
			if texts[i], err = treepath.ReadAll(p.From, file); err != nil {
				return "", err
			}
		}
		if file.Size > maxTextBytes || bytes.Count(texts[i], []byte("\n")) > maxTextLines {
			return "it is too large to merge by lines", nil
		}
	}
	ours, theirs := texts[0], texts[1]
	v, err := p.judge(t.ours.path, t.theirs.path, vfscore.KindFile)
	if err != nil {
		return "", err
	}
	opts := linemerge.Options{OursLabel: p.opts.Into, TheirsLabel: p.source}
	switch v.settled {
	case api.PreferFrom:
		opts.Choice = linemerge.Theirs
	case api.PreferInto:
		opts.Choice = linemerge.Ours
	case api.SettledBoth:
		v.settled = api.SettledMarkers
	}
	merged, clashes, isText := linemerge.Merge(linemerge.BestBase(texts[2:], ours, theirs), ours, theirs, opts)
	if !isText && !bytes.Equal(ours, theirs) { // which holes can hide
		return "it is not text", nil
	}
	if len(clashes) > 0 {
		c := t.conflict(v)
		c.Hunks = p.hunksOf(clashes)
		c.MoreHunks = len(clashes) - len(c.Hunks)
		p.record(t.ours.path, c)
	}
	if isText && !bytes.Equal(merged, ours) {
		result.content, result.merged = merged, true
	}
	return "", p.writes.hold(len(result.content))
}

func (p *planning) hunksOf(clashes []linemerge.Conflict) (hunks []api.Hunk) {
	cut := func(text string) rawtext.String {
		if len(text) > maxHunkBytes {
			head := text[:strings.LastIndexByte(text[:maxHunkBytes], '\n')+1]
			text = fmt.Sprintf("%s[%d more bytes]\n", head, len(text)-len(head))
		}
		p.hunkBytes += len(text)
		return rawtext.String(text)
	}
	for i := 0; i < min(len(clashes), maxHunks) && p.hunkBytes < maxReportBytes; i++ {
		hunks = append(hunks, api.Hunk{Line: clashes[i].Line, From: cut(clashes[i].Theirs), Into: cut(clashes[i].Ours)})
	}
	return hunks
}

func (t triple) conflict(outcome verdict) api.ApplyConflict {
	did := func(v version) string {
		switch {
		case !v.exists():
			return api.StatusRemoved
		case t.base.path != "" && v.path != t.base.path:
			return api.StatusRenamed
		case !t.base.exists() && t.others == nil:
			return api.StatusAdded
		}
		return api.StatusChanged
	}
	return api.ApplyConflict{Conflict: api.Conflict{Path: wirePath(t.ours.path), From: did(t.theirs), Into: did(t.ours)}, ID: outcome.id, Settled: outcome.settled}
}

// conflictOverWhole is for a file whose lines cannot be merged. To keep both, theirs gets another name.
func (p *planning) conflictOverWhole(t triple, why string) error {
	v, err := p.judge(t.ours.path, t.theirs.path, cmp.Or(t.ours.Kind, t.theirs.Kind))
	if err != nil {
		return err
	}
	c := t.conflict(v)
	c.Why = why
	switch {
	case v.settled == api.PreferFrom:
		if t.ours.exists() && t.theirs.path == t.base.path {
			t.theirs.path = t.ours.path // a rename is no part of the conflict
		}
		p.replace(t.ours, put{version: t.theirs})
	case v.settled == api.SettledBoth && t.theirs.exists():
		if t.ours.exists() && (t.theirs.path == t.ours.path || t.theirs.path == t.base.path) {
			t.theirs.path, err = p.beside(t.ours.path)
		}
		if t.theirs.path != t.ours.path {
			c.KeptAs = wirePath(t.theirs.path)
		}
		p.puts = append(p.puts, put{version: t.theirs})
	}
	p.record(t.ours.path, c)
	return err
}
