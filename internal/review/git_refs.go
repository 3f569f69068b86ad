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
	"github.com/durafs/durafs/vfscore"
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
	return err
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

// maxKept is how many names are tried for one ref that has diverged.
const maxKept = 1000

// keep gives a commit that a ref cannot take another name. It goes on with the one from the last time if it can.
func (j *joining) keep(name string, id gitrepo.ID, why string) error {
	for try := 1; try <= maxKept; try++ {
		kept := j.keptName(name, try)
		free, err := j.isFree(kept)
		if err != nil {
			return err
		}
		var old gitrepo.Ref
		if !free {
			if old, err = j.into.Ref(kept); err == nil {
				free, err = j.mayGoOn(kept, old.ID, id)
			}
		}
		if err != nil {
			return err
		}
		if free {
			j.note(name, api.RefChange{Outcome: api.RefKept, KeptAs: rawtext.String(kept), Why: why})
			return j.setRef(kept, old.ID, id)
		}
	}
	return api.Errorf(api.CodeExists, "no name is left to keep %s under: delete some of the git branches whose names start with durafs", rawtext.Name(name))
}

// mayGoOn says whether a ref that keep has made before can take a commit.
func (j *joining) mayGoOn(kept string, old, id gitrepo.ID) (bool, error) {
	if old == "" || j.written[kept] != "" || old == id {
		return old == id && j.written[kept] == "", nil
	}
	current, _, err := j.into.Resolve(head)
	if err != nil || current == kept {
		return false, err
	}
	if linked, err := j.isInLinkedWorktree(kept); linked || err != nil {
		return false, err
	}
	forward, _, err := j.objects.Ahead(j.ctx, id, old)
	return forward, err
}

// keptName puts durafs/SOURCE into a ref's name. A branch stays a branch, and a tag a tag.
func (j *joining) keptName(name string, try int) string {
	ours := "durafs"
	if try > 1 {
		ours += fmt.Sprint("-", try)
	}
	space, rest := branches+"/", name
	for _, prefix := range []string{branches + "/", "refs/tags/", "refs/"} {
		if cut, has := strings.CutPrefix(name, prefix); has {
			space, rest = prefix, cut
			break
		}
	}
	if kept := space + ours + "/" + j.source + "/" + rest; gitrepo.ValidName(kept) {
		return kept
	}
	if kept := space + ours + "/" + strings.ReplaceAll(j.source, ".", "-") + "/" + rest; gitrepo.ValidName(kept) {
		return kept
	}
	return space + ours + "/kept"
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

// joinStash puts From's new stashes on top of Into's, and says whether From keeps a list of them. That list is the ref's log.
func (j *joining) joinStash() (listed bool, err error) {
	theirs, err := j.from.Read(stashLog)
	if len(theirs) == 0 || !slices.ContainsFunc(j.changed, func(a vfscore.Alteration) bool { return j.name(a.Path) == stashLog }) {
		return len(theirs) > 0, err
	}
	base, baseErr := j.base.Read(stashLog)
	ours, ourErr := j.into.Read(stashLog)
	top, err := j.into.Ref(stash)
	if err = errors.Join(baseErr, ourErr, err); err != nil || top.ID != "" && len(ours) == 0 {
		return false, err
	}
	known, added := map[gitrepo.ID]bool{"": true}, 0
	for line := range strings.Lines(string(base) + "\n" + string(ours)) {
		id, _ := stashOf(line)
		known[id] = true
	}
	for line := range strings.Lines(string(theirs)) {
		id, rest := stashOf(line)
		if known[id] {
			continue
		}
		if sound, err := j.isSound(stash, id); err != nil {
			return false, err
		} else if sound {
			ours = fmt.Appendf(ours, "%s %s %s\n", cmp.Or(top.ID, id.Zero()), id, rest)
			known[id], top.ID, added = true, id, added+1
		}
	}
	if added == 0 {
		return true, nil
	}
	j.note(stash, api.RefChange{Outcome: api.RefJoined, Commits: added})
	j.written[stash] = top.ID
	return true, errors.Join(j.write(stashLog, ours, false), j.write(stash, []byte(top.String()), false))
}

// stashOf takes apart a line of a log, which starts with the commit before and the commit itself.
func stashOf(line string) (id gitrepo.ID, rest string) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
	if len(fields) < 3 {
		return "", ""
	}
	return gitrepo.ParseID(fields[1]), fields[2]
}
