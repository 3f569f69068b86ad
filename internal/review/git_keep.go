package review

import (
	"fmt"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/rawtext"
)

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
