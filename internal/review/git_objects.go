package review

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// isStored says whether a file is named by its content, so that any repository can be given it. Beside those
// in objects lie summaries of them, which git makes again.
func isStored(name string) bool {
	switch {
	case isScratch(name):
		return false
	case strings.HasPrefix(name, "objects/pack/"):
		return slices.Contains([]string{".pack", ".idx", ".rev", ".promisor", ".mtimes"}, path.Ext(name)) && !strings.Contains(name, "multi-pack-index")
	case strings.HasPrefix(name, "objects/"):
		return looseID(name) != ""
	}
	return strings.HasPrefix(name, "lfs/objects/") || strings.HasPrefix(name, "annex/objects/") || strings.HasPrefix(name, "sharedindex.")
}

func looseID(name string) gitrepo.ID {
	return gitrepo.ParseID(strings.Replace(strings.TrimPrefix(name, "objects/"), "/", "", 1))
}

// supply gives Into a file of From's, unless it has one of that name.
func (j *joining) supply(name string, file vfscore.State) error {
	has, err := j.into.Has(name)
	if !has && isLeaf(file) {
		j.puts = append(j.puts, put{version: version{j.dir() + "/" + name, file}, gits: true})
		j.supplied[name] = true
	}
	return err
}

// resupply brings back the objects that Into has removed, as git gc does, if From's new commits need any of them.
func (j *joining) resupply() error {
	removed, err := j.removedObjects()
	if err != nil || len(removed) == 0 {
		return err
	}
	if err := j.checkWhole(); !errors.Is(err, gitrepo.ErrUnreadable) {
		return err
	}
	for _, name := range removed {
		theirs, err := j.from.State(name)
		if err == nil {
			err = j.supply(name, theirs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joining) removedObjects() (names []string, err error) {
	if len(j.tips) == 0 {
		return nil, nil
	}
	objects := j.dir() + "/objects"
	list, err := j.IntoChanges(j.ctx, func(path string, _ vfscore.Kind) (bool, error) {
		return !treepath.Within(path, objects) && !treepath.Within(objects, path), nil
	})
	for _, a := range list {
		if name := j.name(a.Path); !a.Skipped && a.After.Kind == 0 && isStored(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// maxChecked is how many new commits are looked through. Past that it is quicker to bring all that may be missing.
const maxChecked = 1000

// checkWhole fails with gitrepo.ErrUnreadable unless Into is sure to have all that the new tips lead to.
func (j *joining) checkWhole() error {
	will := gitrepo.Objects{j.into, {Tree: j.From, Dir: j.dir(), Only: j.supplied}}
	known, err := tipsOf(j.into)
	if err != nil {
		return err
	}
	commits, err := j.objects.Since(j.ctx, j.tips, known, maxChecked)
	if len(commits) == maxChecked {
		return gitrepo.ErrUnreadable
	}
	for i := 0; i < len(j.tips) && err == nil; i++ {
		_, err = will.Commit(j.tips[i])
	}
	for i := 0; i < len(commits) && err == nil; i++ {
		err = will.CheckCommit(j.ctx, commits[i])
	}
	return err
}
