package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
)

const (
	head     = "HEAD"
	stash    = "refs/stash"
	stashLog = "logs/" + stash
	branches = "refs/heads"
)

// changedRefs returns, in order, the names of the refs that From may have changed, loose or packed. The HEADs come last.
func (r *repository) changedRefs() (names []string, err error) {
	refs := map[string]bool{}
	var heads []string
	for _, a := range r.changed {
		switch name := r.name(a.Path); {
		case name == "packed-refs":
			before, beforeErr := r.base.Packed()
			after, err := r.from.Packed()
			if err = errors.Join(beforeErr, err); err != nil {
				return nil, err
			}
			for name, id := range after {
				refs[name] = refs[name] || before[name] != id
			}
		case strings.HasPrefix(name, "worktrees/") && strings.Count(name, "/") == 2 && strings.HasSuffix(name, "/"+head):
			heads = append(heads, name)
		default:
			refs[name] = true
		}
	}
	maps.DeleteFunc(refs, func(name string, changed bool) bool {
		return !changed || !gitrepo.ValidName(name) || belongsToCommand(name)
	})
	return slices.Concat(slices.Sorted(maps.Keys(refs)), []string{head}, heads), nil
}

// belongsToCommand says whether a ref lasts only while a bisect or a rebase is under way, or is one worktree's.
func belongsToCommand(name string) bool {
	return treepath.Within(name, "refs/bisect") || treepath.Within(name, "refs/rewritten") || treepath.Within(name, "refs/worktree")
}

// moved returns what a ref leads to in From, if that differs from the base.
func (r *repository) moved(name string) (gitrepo.ID, error) {
	_, before, beforeErr := r.base.Resolve(name)
	_, after, err := r.from.Resolve(name)
	if before == after {
		after = ""
	}
	return after, errors.Join(beforeErr, err)
}

// newCommits lists those of From's branches and HEAD that none of the base's had.
func (r *repository) newCommits(ctx context.Context, limit int) ([]gitrepo.Commit, error) {
	names, err := r.changedRefs()
	if err != nil {
		return nil, err
	}
	var tips []gitrepo.ID
	for _, name := range names {
		if id, err := r.moved(name); err != nil {
			return nil, err
		} else if id != "" && (treepath.Within(name, branches) || !gitrepo.ValidName(name)) {
			tips = append(tips, id)
		}
	}
	if len(tips) == 0 {
		return nil, nil
	}
	older, err := tipsOf(r.base)
	if err != nil {
		return nil, err
	}
	return gitrepo.Objects{r.from, r.base}.Since(ctx, tips, older, limit)
}

// tipsOf returns the commits of a repository's HEAD, its branches and those of its remotes.
func tipsOf(repo *gitrepo.Repo) (tips []gitrepo.ID, err error) {
	local, localErr := repo.RefsUnder(branches)
	remote, err := repo.RefsUnder("refs/remotes")
	if err = errors.Join(localErr, err); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat([]string{head}, local, remote) {
		if _, id, err := repo.Resolve(name); err != nil {
			return nil, err
		} else if id != "" {
			tips = append(tips, id)
		}
	}
	return tips, nil
}

// joinRefs creates refs and moves them forward. It deletes none, and moves none back.
func (j *joining) joinRefs() error {
	names, err := j.changedRefs()
	if err != nil {
		return err
	}
	stashed, err := j.joinStash()
	for i := 0; i < len(names) && err == nil; i++ {
		switch name := names[i]; {
		case !gitrepo.ValidName(name):
			err = j.joinHead(name)
		case name != stash || !stashed:
			err = j.joinRef(name)
		}
	}
	if err != nil {
		return err
	}
	return j.markUncommitted()
}

// markUncommitted marks the report of the ref that From has checked out, unless Into's HEAD has gone there too.
func (j *joining) markUncommitted() error {
	theirs, _, theirErr := j.from.Resolve(head)
	ours, _, err := j.into.Resolve(head)
	for i, r := range j.refs {
		if r.Repository == wirePath(j.dir()) && string(r.Name) == theirs {
			j.refs[i].Uncommitted = r.Outcome == api.RefKept || r.Outcome != api.RefBroken && theirs != ours
		}
	}
	return errors.Join(theirErr, err)
}

func (j *joining) note(name string, change api.RefChange) {
	change.Repository, change.Name = wirePath(j.dir()), rawtext.String(name)
	j.refs = append(j.refs, change)
}

// isSound says whether a ref may be given an object, and reports it if not.
func (j *joining) isSound(name string, id gitrepo.ID) (sound bool, err error) {
	if treepath.Within(name, branches) || !gitrepo.ValidName(name) {
		_, err = j.objects.Commit(id)
		if sound = err == nil; errors.Is(err, gitrepo.ErrUnreadable) {
			err = nil
		}
	} else {
		sound, err = j.objects.Has(id)
	}
	if !sound && err == nil {
		sound, err = j.from.Has("objects/info/alternates") // it may lie outside the tree
	}
	if !sound && err == nil {
		j.note(name, api.RefChange{Outcome: api.RefBroken})
	}
	return sound, err
}

func (j *joining) joinRef(name string) error {
	base, baseErr := j.base.Ref(name)
	ours, ourErr := j.into.Ref(name)
	theirs, err := j.from.Ref(name)
	if err = errors.Join(baseErr, ourErr, err); err != nil || theirs == (gitrepo.Ref{}) || theirs == base || theirs == ours {
		return err
	}
	free, err := j.isFree(name)
	if err != nil {
		return err
	}
	if theirs.Target != "" {
		if free {
			err = j.write(name, []byte(theirs.String()), false)
		}
		return err
	}
	if sound, err := j.isSound(name, theirs.ID); !sound {
		return err
	}
	switch {
	case free:
		return j.advance(name, "", theirs.ID, 0)
	case ours.ID == "":
		return j.keep(name, theirs.ID, "another ref has that name, or a part of it")
	case treepath.Within(name, "refs/tags"):
		return j.keep(name, theirs.ID, "a tag does not move")
	}
	return j.follow(name, ours.ID, theirs.ID)
}

// follow moves a ref from our commit to theirs if that is forward, and otherwise sees that theirs is not lost.
func (j *joining) follow(name string, ours, theirs gitrepo.ID) error {
	forward, commits, err := j.objects.Ahead(j.ctx, theirs, ours)
	if err != nil {
		return err
	}
	if forward {
		return j.advance(name, ours, theirs, commits)
	}
	if behind, _, err := j.objects.Ahead(j.ctx, ours, theirs); behind || err != nil {
		return err
	}
	return j.keep(name, theirs, "it has diverged")
}

// advance moves a ref forward, or creates it, unless something in Into depends on where it is.
func (j *joining) advance(name string, old, id gitrepo.ID, commits int) error {
	obstacle, err := j.prepareCheckouts(name, old, id)
	if err != nil {
		return err
	}
	if obstacle != "" {
		return j.keep(name, id, obstacle)
	}
	change := api.RefChange{Outcome: api.RefMoved, Commits: commits}
	if old == "" {
		change.Outcome = api.RefCreated
	}
	j.note(name, change)
	return j.setRef(name, old, id)
}

// joinHead never switches Into to another branch. A detached HEAD there moves like any ref, and a
// commit that only From's detached HEAD has gets a name.
func (j *joining) joinHead(name string) error {
	id, err := j.moved(name)
	if id == "" || err != nil {
		return err
	}
	ours, ourErr := j.into.Ref(name)
	theirs, err := j.from.Ref(name)
	if err = errors.Join(ourErr, err); err != nil || ours.ID == id {
		return err
	}
	if name == head && ours.ID != "" {
		if forward, commits, err := j.objects.Ahead(j.ctx, id, ours.ID); err != nil {
			return err
		} else if forward {
			return j.advance(name, ours.ID, id, commits)
		}
	}
	if theirs.Target != "" {
		return nil // that ref has it
	}
	if sound, err := j.isSound(name, id); !sound {
		return err
	}
	tips, err := tipsOf(j.into)
	if err != nil {
		return err
	}
	if own, err := j.objects.Since(j.ctx, []gitrepo.ID{id}, slices.AppendSeq(tips, maps.Values(j.written)), 1); len(own) == 0 || err != nil {
		return err
	}
	return j.keep(name, id, "it is somewhere else here")
}

// isFree says whether a ref can be created: git has no ref under another, as if they were files.
func (j *joining) isFree(name string) (bool, error) {
	for above := name; above != "refs"; above = treepath.Parent(above) {
		packed, packedErr := j.into.Packed()
		loose, err := j.into.State(above)
		if err = errors.Join(packedErr, err); err != nil || isLeaf(loose) || packed[above] != "" || j.written[above] != "" {
			return false, err
		}
	}
	for written := range j.written {
		if treepath.Within(written, name) {
			return false, nil
		}
	}
	under, err := j.into.RefsUnder(name)
	return len(under) == 0, err
}

// setRef writes a loose ref, which overrides a packed one, and adds to its log.
func (j *joining) setRef(name string, old, id gitrepo.ID) error {
	if j.written[name] = id; old == id {
		return nil
	}
	j.tips = append(j.tips, id)
	return errors.Join(j.write(name, []byte(gitrepo.Ref{ID: id}.String()), false), j.log(name, old, id))
}

// log adds to a ref's log, if it has one.
func (j *joining) log(name string, old, id gitrepo.ID) error {
	text, err := j.into.Read("logs/" + name)
	if text == nil {
		return err
	}
	text = fmt.Appendf(text, "%s %s durafs <durafs@localhost> %d +0000\tdurafs apply %s\n", cmp.Or(old, id.Zero()), id, time.Now().Unix(), j.source)
	return j.write("logs/"+name, text, false)
}
