package review

import (
	"errors"
	"slices"

	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/treepath"
)

const stagedInTheWay = "other changes are staged for the same files"

// isBusy says whether a repository is in the middle of a command that counts on its branches.
func isBusy(repo *gitrepo.Repo) (bool, error) {
	return repo.Has("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply", "sequencer")
}

// prepareCheckouts plans what must go with a ref's move, or says why it cannot move.
func (j *joining) prepareCheckouts(name string, old, id gitrepo.ID) (obstacle string, err error) {
	if name != head && !treepath.Within(name, branches) {
		return "", nil
	}
	if busy, err := isBusy(j.into); busy && old != "" || err != nil {
		return "a merge, rebase or bisect is under way", err
	}
	if linked, err := j.isInLinkedWorktree(name); linked || err != nil {
		return "another worktree has it checked out", err
	}
	current, _, err := j.into.Resolve(head)
	if err != nil || current != name {
		return "", err
	}
	obstacle, err = j.moveIndex(old, id)
	if errors.Is(err, gitrepo.ErrUnreadable) {
		return "its index or its commits cannot be read", nil
	}
	if err == nil && obstacle == "" && name != head {
		err = j.log(head, old, id)
	}
	return obstacle, err
}

func (j *joining) isInLinkedWorktree(name string) (bool, error) {
	worktrees, err := j.Into.List(j.dir() + "/worktrees")
	for _, w := range worktrees {
		if ref, err := j.into.Ref("worktrees/" + w.Name + "/" + head); ref.Target == name || err != nil {
			return err == nil, err
		}
	}
	return false, err
}

// moveIndex plans for the index to follow HEAD from one commit to another, as git's own fast-forward has it.
//
// The index keeps its old time. Git then reads each file whose entry is no older than that, where it would
// otherwise trust an entry that was made for From's version of the file in the same second.
func (j *joining) moveIndex(old, id gitrepo.ID) (obstacle string, err error) {
	ours, err := j.writable("index")
	if err != nil {
		return "", err
	}
	if j.sharesIndex, err = j.mayShareIndex(id); j.sharesIndex {
		theirs, err := j.from.State("index")
		theirs.Mtime = ours.Mtime
		j.puts = append(j.puts, put{version: version{j.dir() + "/index", theirs}, gits: true, keepsTime: ours.Kind != 0})
		return "", err
	} else if err != nil {
		return "", err
	}
	index, err := j.into.Index()
	if err != nil {
		return "", err
	}
	if !index.Plain() {
		return "its index is split, sparse or unmerged", nil
	}
	changes, err := j.objects.Changes(j.ctx, old, id)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c gitrepo.Change) bool { return index.Entry(c.Path) == c.After })
	for _, c := range changes {
		if staged := index.Entry(c.Path); staged != c.Before {
			if shared, err := j.base.Index(); err != nil || shared.Entry(c.Path) != staged { // or else From has gone on from it
				return stagedInTheWay, err
			}
		}
	}
	file, possible := index.With(changes)
	if !possible {
		return stagedInTheWay, nil
	}
	return "", j.write("index", file, ours.Kind != 0)
}

// mayShareIndex says whether From's index can replace Into's, which then need not be read.
func (j *joining) mayShareIndex(id gitrepo.ID) (bool, error) {
	base, baseErr := j.base.State("index")
	ours, ourErr := j.into.State("index")
	theirs, theirErr := j.from.State("index")
	_, at, headErr := j.from.Resolve(head)
	busy, err := isBusy(j.from)
	err = errors.Join(baseErr, ourErr, theirErr, headErr, err)
	return err == nil && !busy && at == id && isLeaf(theirs) && sameContent(base, ours), err
}
