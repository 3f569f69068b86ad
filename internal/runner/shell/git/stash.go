package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// Each line of this ref's log is a stash: a commit of the tracked files, whose parents are HEAD, a commit of the
// index, and perhaps one of the untracked files. stash_apply.go brings one back, and stash_list.go keeps the list.
const stashRef = "refs/stash"

func runStash(r *repo, args []string) error {
	verb := "push"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		verb, args = args[0], args[1:]
	}
	if err := r.openWorkTree(verb != "list" && verb != "show"); err != nil {
		return err
	}
	switch verb {
	case "push", "save":
		return r.pushStash(args, verb == "save")
	case "apply", "pop":
		return r.applyStash(args, verb == "pop")
	case "list":
		return r.listStashes(args)
	case "show":
		return r.showStash(args)
	case "drop":
		s, err := r.chosenStash(r.quietFlags(), args)
		if err != nil {
			return err
		}
		return r.dropStash(s)
	case "clear":
		top, err := r.ref(stashRef)
		if err != nil || len(args) > 0 {
			return cmp.Or(err, usage("stash clear"))
		}
		return r.deleteRef(top)
	}
	return program.Unsupported("git stash %s", verb)
}

// A stashing is what git stash puts away.
type stashing struct {
	r                  *repo
	head               ref
	tracked, untracked snapshot
	// plan takes the files back to HEAD.
	plan update
}

func (r *repo) pushStash(args []string, wordsAreMessage bool) error {
	flags := r.quietFlags()
	message := flags.StringP("message", "m", "", "describe the stash")
	withUntracked := flags.BoolP("include-untracked", "u", false, "put untracked files away too")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	words := flags.Args()
	if wordsAreMessage && len(words) > 0 {
		*message, words = strings.Join(words, " "), nil
	}
	paths, errPaths := r.pathspec(words)
	head, errHead := r.head()
	if err := cmp.Or(errPaths, errHead); err != nil || head.id.IsZero() {
		return cmp.Or(err, fail(1, "You do not have the initial commit yet"))
	}
	s := &stashing{r: r, head: head, untracked: snapshot{}}
	err := s.gatherTracked(paths)
	if err == nil && *withUntracked {
		err = s.gatherUntracked(paths)
	}
	if err := cmp.Or(err, paths.checkKnown()); err != nil {
		return err
	}
	if len(s.plan) == 0 {
		r.report("No local changes to save\n")
		return nil
	}
	return s.putAway(*message)
}

func (s *stashing) gatherTracked(paths *pathspec) error {
	w := s.r.work
	committed, err := s.r.objects.snapshot(s.head.id)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(sortedKeys(w.index), func(name string) bool { return w.index[name].IntentToAdd }) {
		return fail(1, "Cannot save the current index state: add the files that git add -N has named")
	}
	names := paths.among(w.pathsWith(committed))
	s.tracked = w.staged()
	for _, name := range names {
		e, err := w.store(name)
		if err != nil {
			return err
		}
		s.tracked.put(name, e)
	}
	s.plan, err = w.overwrite(committed, names)
	return err
}

func (s *stashing) gatherUntracked(paths *pathspec) error {
	w := s.r.work
	found, err := w.search(search{paths: paths})
	if err != nil {
		return err
	}
	for _, name := range found.untracked {
		if strings.HasSuffix(name, "/") {
			s.r.warn("Ignoring path %s", name)
		} else if !s.tracked[name].exists() {
			if s.untracked[name], err = w.store(name); err != nil {
				return err
			}
			s.plan[name] = entry{}
		}
	}
	return nil
}

// putAway records the stash before it changes any file, so that no failure can lose them.
func (s *stashing) putAway(message string) error {
	r := s.r
	line, errLine := r.oneLine(s.head.id)
	top, errTop := r.ref(stashRef)
	if err := cmp.Or(errLine, errTop, r.work.check(s.plan, r.newAttributes(snapshot(s.plan)))); err != nil {
		return err
	}
	branch := cmp.Or(s.head.branch(), "(no branch)")
	on := " on " + branch + ": " + line
	index, err := s.commit(r.work.staged(), "index"+on+"\n", s.head.id)
	parents := []hash{s.head.id, index}
	if err == nil && len(s.untracked) > 0 {
		var untracked hash
		untracked, err = s.commit(s.untracked, "untracked files"+on+"\n")
		parents = append(parents, untracked)
	}
	if err != nil {
		return err
	}
	message = choose(message == "", "WIP"+on, "On "+branch+": "+message)
	id, err := s.commit(s.tracked, message, parents...)
	if err == nil {
		err = r.moveRef(top, id, message)
	}
	if err != nil {
		return err
	}
	r.report("Saved working directory and index state %s\n", message)
	return r.work.checkOut(s.plan)
}

func (s *stashing) commit(files snapshot, message string, parents ...hash) (hash, error) {
	tree, err := s.r.objects.writeTree(files)
	if err != nil {
		return tree, err
	}
	made, err := s.r.newCommit(tree, message, parents...)
	if err != nil { // a stash does not insist on an identity
		made.Author = signatureNow("git stash", "git@stash")
		made.Committer = made.Author
	}
	return s.r.objects.writeCommit(made)
}
