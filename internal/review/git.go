package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/gitrepo"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// isSetting says whether a name in a git folder is that of a hook or a setting. Some of those make git run
// programs, so that bringing them would let an agent out of its sandbox.
func isSetting(name string) bool {
	if rest, linked := strings.CutPrefix(name, "worktrees/"); linked {
		return path.Base(rest) == "config.worktree"
	}
	return slices.Contains([]string{"config", "config.worktree", "commondir"}, name) ||
		treepath.Within(name, "hooks") && !strings.HasSuffix(name, ".sample") ||
		treepath.Within(name, "info") && name != "info/refs"
}

// isScratch says whether a file is one that git is still writing, or a lock.
func isScratch(name string) bool {
	base := path.Base(name)
	return strings.HasSuffix(base, ".lock") || base == "gc.pid" ||
		strings.HasPrefix(name, "objects/") && (strings.Contains(name, "/tmp_") || strings.HasPrefix(base, ".tmp-"))
}

// changesSetting says whether a change is one that an apply leaves out unless it is named, or leaves out in part.
func (r *repository) changesSetting(a vfscore.Alteration) (bool, error) {
	name := r.name(a.Path)
	if name == "config" {
		_, rest, err := r.safeSettings()
		return rest, err
	}
	if name == "info/exclude" && a.Before.Kind == 0 {
		return false, nil // git init writes it
	}
	ours, err := r.into.State(name)
	return isSetting(name) && !ours.Like(a.After), err
}

// joining brings the commits of one repository into the same one in Into.
type joining struct {
	*planning
	*repository
	// objects are all that Into will have.
	objects gitrepo.Objects
	// written has the refs that the plan has written so far.
	written map[string]gitrepo.ID
	// tips are all that those refs and the new stashes lead to, and supplied names the files that Into gets from From.
	tips     []gitrepo.ID
	supplied map[string]bool
	// sharesIndex says that Into gets From's index.
	sharesIndex bool
}

func (p *planning) joinRepository(r *repository) error {
	j := &joining{planning: p, repository: r, objects: gitrepo.Objects{r.from, r.into}, written: map[string]gitrepo.ID{}, supplied: map[string]bool{}}
	base, baseErr := p.Base.State(r.dir())
	ours, ourErr := p.Into.State(r.dir())
	theirs, err := p.From.State(r.dir())
	switch err = errors.Join(baseErr, ourErr, err); {
	case err != nil:
	case !isFolder(theirs):
		if isFolder(ours) {
			p.report.Repositories = listed(p.report.Repositories, r.dir())
		}
	case isFolder(ours):
		err = j.join()
	case base.Kind == 0 && ours.Kind == 0:
		err = j.copy()
	default:
		p.report.Repositories = listed(p.report.Repositories, r.dir())
		for _, a := range r.changed {
			p.leftOut = append(p.leftOut, a.Path)
		}
	}
	if errors.Is(err, gitrepo.ErrUnreadable) {
		return api.Errorf(api.CodeInvalid, "the repository %s cannot be joined (%v): mend it with git, or name the paths to apply", rawtext.Name(r.dir()), err)
	}
	return err
}

// copy is for a repository that only From has.
func (j *joining) copy() error {
	for _, folder := range []string{"objects", "refs/heads", "refs/tags"} { // which git needs, even if they are empty
		j.puts = append(j.puts, put{version: version{j.dir() + "/" + folder, vfscore.State{Kind: vfscore.KindDir}}})
	}
	for _, a := range j.changed {
		if name := j.name(a.Path); !isScratch(name) && !isSetting(name) {
			j.puts = append(j.puts, put{version: version{a.Path, a.After}, gits: true, keepsTime: true})
		} else if err := j.joinSetting(a); err != nil {
			return err
		}
	}
	j.refs = append(j.refs, api.RefChange{Repository: wirePath(j.dir()), Name: "HEAD", Outcome: api.RefCreated})
	return nil
}

// join never removes anything. What it does not know of is git's record of the last commands, and stays Into's.
func (j *joining) join() error {
	for _, a := range j.changed {
		var err error
		switch name := j.name(a.Path); {
		case isScratch(name):
		case isStored(name):
			err = j.supply(name, a.After)
		case isSetting(name):
			err = j.joinSetting(a)
		case name == "shallow", name == "objects/info/alternates":
			err = j.joinLines(name)
		case strings.HasPrefix(name, "worktrees/"):
			err = j.joinWorktree(name, a.After)
		case strings.HasPrefix(name, "reftable/"):
			err = fmt.Errorf("%w: its refs are in a reftable, which 'git refs migrate --ref-format=files' changes", gitrepo.ErrUnreadable)
		}
		if err != nil {
			return err
		}
	}
	if err := j.joinRefs(); err != nil {
		return err
	}
	if !j.sharesIndex {
		j.leftOut = append(j.leftOut, j.dir()+"/index") // so the base keeps the last one that both had
	}
	return j.resupply()
}

// joinWorktree brings a linked worktree that is new. One that Into has stays as it is: see joinHead.
func (j *joining) joinWorktree(name string, file vfscore.State) error {
	folder := strings.Join(strings.SplitN(name, "/", 3)[:2], "/")
	inBase, baseErr := j.base.Has(folder)
	inTarget, err := j.into.Has(folder)
	if err = errors.Join(baseErr, err); err != nil || inBase || inTarget {
		return err
	}
	return j.supply(name, file)
}

func (j *joining) joinSetting(a vfscore.Alteration) error {
	name := j.name(a.Path)
	left, err := j.changesSetting(a)
	switch {
	case err != nil, isScratch(name):
		return err
	case name == "config":
		err = j.joinConfig()
	case !left:
		err = j.supply(name, a.After)
	}
	if left {
		j.leaveSetting(a.Path)
	}
	return err
}

// joinLines merges a file that is a set of lines.
func (j *joining) joinLines(name string) error {
	var sets [3][]string
	for i, repo := range []*gitrepo.Repo{j.base, j.into, j.from} {
		text, err := repo.Read(name)
		if err != nil {
			return err
		}
		sets[i] = slices.Sorted(strings.Lines(string(text)))
	}
	in := func(set []string, line string) bool {
		_, found := slices.BinarySearch(set, line)
		return found
	}
	var merged bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets[1], sets[2])))) {
		// Objects may be in any of the places that one side names, and history is whole where one side has fetched it.
		if name != "shallow" || !in(sets[0], line) || in(sets[1], line) && in(sets[2], line) {
			merged.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	if merged.Len() == 0 {
		j.writes.remove(j.dir() + "/" + name)
		return nil
	}
	return j.write(name, merged.Bytes(), false)
}

// write gives one of Into's files new content, unless git is at work on it.
func (j *joining) write(name string, content []byte, keepsTime bool) error {
	old, err := j.writable(name)
	file := vfscore.State{Kind: vfscore.KindFile, Perm: cmp.Or(old.Perm&0o666, 0o644), Mtime: old.Mtime, Atime: old.Atime}
	j.puts = append(j.puts, put{version: version{j.dir() + "/" + name, file}, content: content, gits: true, keepsTime: keepsTime})
	return err
}

// writable returns what Into has under a name, and fails if git has locked that.
func (j *joining) writable(name string) (vfscore.State, error) {
	if locked, err := j.into.Has(name + ".lock"); err != nil {
		return vfscore.State{}, err
	} else if locked {
		return vfscore.State{}, api.Errorf(api.CodeBusy, "git is at work in the branch %s: wait for it, or remove %s if it has crashed",
			j.opts.Into, rawtext.Name(j.dir()+"/"+name+".lock"))
	}
	return j.into.State(name)
}
