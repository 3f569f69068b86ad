package git

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// errEnough ends a walk early, without failing it.
var errEnough = errors.New("enough")

// A byDate gives commits newest first, and those of one second in the order added.
type byDate []*object.Commit

func (q *byDate) push(c *object.Commit) {
	at := sort.Search(len(*q), func(i int) bool { return !(*q)[i].Committer.When.Before(c.Committer.When) })
	*q = slices.Insert(*q, at, c)
}

func (q *byDate) pop() *object.Commit {
	c := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return c
}

// walk visits the commits that some tips lead to, newest first. visit returns the parents to go on to. Commits in
// seen are passed over, and those that are visited are added to it.
func (r *repo) walk(tips []hash, seen map[hash]bool, visit func(*object.Commit) ([]hash, error)) error {
	var queue byDate
	for next := tips; ; {
		for _, id := range next {
			if seen[id] {
				continue
			}
			c, err := r.objects.commit(id)
			if err != nil {
				return err
			}
			seen[id] = true
			queue.push(c)
		}
		if len(queue) == 0 {
			return nil
		}
		var err error
		if next, err = visit(queue.pop()); err != nil || r.p.Ctx.Err() != nil {
			return choose(errors.Is(err, errEnough), nil, cmp.Or(err, r.p.Ctx.Err()))
		}
	}
}

// ancestry is the set of some commits and all that they lead to. It trusts no dates, so it reads them all.
func (r *repo) ancestry(tips ...hash) (map[hash]bool, error) {
	seen := map[hash]bool{}
	return seen, r.walk(tips, seen, func(c *object.Commit) ([]hash, error) { return c.ParentHashes, nil })
}

// commitsBetween lists what some tips lead to and some older commits do not, newest first.
func (r *repo) commitsBetween(older, tips []hash) (found []*object.Commit, err error) {
	seen, err := r.ancestry(older...)
	if err != nil {
		return nil, err
	}
	err = r.walk(tips, seen, func(c *object.Commit) ([]hash, error) {
		found = append(found, c)
		return c.ParentHashes, nil
	})
	return found, err
}

// leadsTo says whether older is a tip, or one of its ancestors.
func (r *repo) leadsTo(tip, older hash) (found bool, err error) {
	if tip.IsZero() {
		return false, nil
	}
	err = r.walk([]hash{tip}, map[hash]bool{}, func(c *object.Commit) ([]hash, error) {
		found = c.Hash == older
		return c.ParentHashes, choose(found, errEnough, nil)
	})
	return found, err
}

// mergeBases lists the common ancestors that no other one leads to, newest first.
func (r *repo) mergeBases(a, b hash) (bases []hash, err error) {
	a, errA := r.objects.peel(a, plumbing.CommitObject)
	b, errB := r.objects.peel(b, plumbing.CommitObject)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	ofA, err := r.ancestry(a)
	if err != nil {
		return nil, err
	}
	var below []hash
	err = r.walk([]hash{b}, map[hash]bool{}, func(c *object.Commit) ([]hash, error) {
		if ofA[c.Hash] {
			bases, below = append(bases, c.Hash), append(below, c.ParentHashes...)
			return nil, nil
		}
		return c.ParentHashes, nil
	})
	if err != nil {
		return nil, err
	}
	older, err := r.ancestry(below...)
	return slices.DeleteFunc(bases, func(id hash) bool { return older[id] }), err
}

func runMergeBase(r *repo, args []string) error {
	flags := r.p.Flags()
	all := flags.BoolP("all", "a", false, "print every merge base")
	ask := flags.Bool("is-ancestor", false, "exit with 0 if the first commit is an ancestor of the second")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() != 2 {
		return usage("merge-base [--all | --is-ancestor] <commit> <commit>")
	}
	var ids [2]hash
	for i, word := range flags.Args() {
		var err error
		if ids[i], err = r.resolveCommit(word); err != nil {
			return orUnknown(err, fatal("Not a valid object name %s", word))
		}
	}
	bases, err := r.mergeBases(ids[0], ids[1])
	if err != nil || len(bases) == 0 || *ask && bases[0] != ids[0] {
		return cmp.Or(err, error(failure{exit: 1}))
	}
	for i, id := range bases {
		if !*ask && (i == 0 || *all) {
			r.printf("%s\n", id)
		}
	}
	return nil
}
