package git

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/pflag"
)

// A switching is a move of HEAD, by checkout or switch.
type switching struct {
	r                             *repo
	create, recreate              string // a branch to make, or to make anew
	force, detach, track, noTrack bool

	word string // what to go to, or to start the branch from
	to   ref    // its name is "" for a detached HEAD
}

func (s *switching) flags() *pflag.FlagSet {
	flags := s.r.quietFlags()
	flags.BoolVarP(&s.force, "force", "f", false, "discard local changes")
	flags.BoolVarP(&s.detach, "detach", "d", false, "go to a commit, and not a branch")
	flags.BoolVarP(&s.track, "track", "t", false, "make the starting point the upstream")
	flags.BoolVar(&s.noTrack, "no-track", false, "set no upstream")
	return flags
}

func runSwitch(r *repo, args []string) error {
	s := &switching{r: r}
	flags := s.flags()
	flags.StringVarP(&s.create, "create", "c", "", "make this branch")
	flags.StringVarP(&s.recreate, "force-create", "C", "", "make or reset this branch")
	flags.BoolVar(&s.force, "discard-changes", false, "the same as -f")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	if flags.NArg() > 1 || flags.NArg() == 0 && s.newBranch() == "" && !s.detach {
		return fatal("%s", choose(flags.NArg() > 1, "only one reference expected", "missing branch or commit argument"))
	}
	if err := s.aim(flags.Arg(0)); err != nil {
		return orUnknown(err, fatal("invalid reference: %s", flags.Arg(0)))
	}
	if s.to.name == "" && !s.detach || s.word == "HEAD" && s.newBranch() == "" && !s.detach {
		return fatal("a branch is expected, got commit '%s'\nhint: If you want to detach HEAD at the commit, try again with the --detach option.", s.word)
	}
	return s.run()
}

func runCheckout(r *repo, args []string) error {
	s := &switching{r: r}
	flags := s.flags()
	flags.StringVarP(&s.create, "b", "b", "", "make this branch")
	flags.StringVarP(&s.recreate, "B", "B", "", "make or reset this branch")
	if err := r.parse(flags, args); err != nil {
		return err
	}
	words, paths, dashes := aroundDashes(flags)
	source := ""
	if len(words) > 0 {
		source = words[0]
	}
	if len(words)+len(paths) == min(len(words), 1) { // no paths, unless the one word is
		err := s.aim(source)
		if err == nil {
			return s.run()
		}
		if s.newBranch() != "" {
			return orUnknown(err, fatal("'%s' is not a commit and a branch '%s' cannot be created from it", source, s.newBranch()))
		}
		if dashes || !errors.Is(err, errNoRevision) {
			return orUnknown(err, fatal("invalid reference: %s", source))
		}
	}
	if s.newBranch() != "" || s.detach || s.track || dashes && len(words) > 1 {
		return fatal("Cannot update paths and switch to a branch at the same time.")
	}
	if _, err := r.resolve(source); !dashes && errors.Is(err, errNoRevision) {
		source, paths = "", words
	} else if !dashes {
		paths = words[1:]
	}
	return r.checkOutPaths(source, paths, !dashes)
}

func (s *switching) newBranch() string { return cmp.Or(s.create, s.recreate) }

// aim works out where to go.
func (s *switching) aim(word string) (err error) {
	r := s.r
	if s.word, err = r.expand(choose(word == "-", "@{-1}", cmp.Or(word, "HEAD"))); err != nil {
		return err
	}
	head, errHead := r.head()
	branch, errBranch := r.ref(heads + s.word)
	if err := cmp.Or(errHead, errBranch); err != nil {
		return err
	}
	switch {
	case s.word == "HEAD":
		s.to = ref{choose(head.branch() == "", "", head.name), head.id}
	case !branch.id.IsZero():
		s.to = branch
	default:
		if s.to.id, err = r.resolveCommit(s.word); errors.Is(err, errNoRevision) && s.newBranch() == "" && !s.detach {
			err = s.guess()
		}
	}
	if s.track && s.newBranch() == "" {
		_, s.create, _ = strings.Cut(shortRef(s.word), "/")
		err = cmp.Or(err, choose(s.create == "", fatal("missing branch name; try -b"), nil))
	}
	if s.detach && s.to.id.IsZero() {
		return cmp.Or(err, fatal("You are on a branch yet to be born"))
	}
	s.to.name = choose(s.newBranch() != "", heads+s.newBranch(), choose(s.detach, "", s.to.name))
	return err
}

// guess makes a branch for the one remote that has a branch of that name.
func (s *switching) guess() error {
	var found []ref
	for _, remote := range s.r.remoteNames() {
		if tracked, _ := s.r.ref(s.r.trackingRef(remote, heads+s.word)); !tracked.id.IsZero() {
			found = append(found, tracked)
		}
	}
	if len(found) != 1 {
		return choose(found == nil, errNoRevision, fatal("'%s' matched multiple (%d) remote tracking branches", s.word, len(found)))
	}
	if s.r.exists(s.r.abs(s.word)) {
		return fatal("'%s' could be both a local file and a tracking branch.\nPlease use -- to disambiguate", s.word)
	}
	s.create, s.word, s.to.id = s.word, found[0].name, found[0].id
	return nil
}

func (s *switching) run() error {
	r, w := s.r, s.r.work
	from, err := r.head()
	if err := cmp.Or(err, r.refuseHooks("post-checkout"), r.refuseIfElsewhere(s.to.name)); err != nil {
		return err
	}
	var replaced ref
	if s.newBranch() != "" {
		if replaced, err = r.vacantBranch(s.newBranch(), s.recreate != ""); err != nil {
			return err
		}
	}
	headLock, err := r.lock(r.own("HEAD"))
	if err != nil {
		return err
	}
	defer headLock.release()
	var plan update
	if s.force {
		plan, err = w.discard(s.to.id)
	} else {
		plan, err = w.carryOver(from.id, s.to.id, "checkout")
	}
	if err != nil {
		return err
	}
	if s.newBranch() == "" || s.to.id.IsZero() {
		err = w.checkOut(plan)
	} else {
		err = r.moveRefAfter(replaced, s.to.id, branchNote(replaced, s.word), func() error { return w.checkOut(plan) })
	}
	if err == nil {
		err = s.moveHead(from, headLock)
	}
	if err != nil {
		return err
	}
	return s.announce(from, !replaced.id.IsZero())
}

func (s *switching) stays() bool { return s.word == "HEAD" && s.newBranch() == "" && !s.detach }

func (s *switching) moveHead(from ref, lock *draft) error {
	if s.stays() {
		return nil
	}
	if !s.to.id.IsZero() {
		why := visitPrefix + cmp.Or(from.branch(), from.id.String()) + " to " + cmp.Or(s.to.branch(), s.word)
		if err := s.r.logMove("HEAD", from.id, s.to.id, why); err != nil {
			return err
		}
	}
	return lock.finish(s.r.own("HEAD"), content([]byte(choose(s.to.name == "", s.to.id.String(), "ref: "+s.to.name)+"\n")))
}

// announce sets a new branch's upstream, and says what happened.
func (s *switching) announce(from ref, wasReset bool) error {
	r, name := s.r, s.to.branch()
	if !r.quiet && !s.force && (s.newBranch() == "" || s.word != "HEAD") {
		if err := r.printLocalChanges(s.to.id, ""); err != nil {
			return err
		}
	}
	if from.branch() == "" && from.id != s.to.id {
		if err := r.announceLeaving(from.id, s.to.id); err != nil {
			return err
		}
	}
	switch {
	case s.stays():
	case name == "":
		if from.branch() != "" && !s.detach && r.settings.isOn("advice.detachedhead", true) {
			r.remark("Note: switching to '%s'.\n\nYou are in 'detached HEAD' state. To keep commits that you make here, "+
				"make a branch with\n\n  git switch -c <new-branch-name>\n\n", s.word)
		}
		line, err := r.oneLine(s.to.id)
		r.remark("HEAD is now at %s\n", line)
		return err
	case s.to.name == from.name:
		r.remark("%s '%s'\n", choose(s.newBranch() == "", "Already on", "Reset branch"), name)
	default:
		r.remark("Switched to %sbranch '%s'\n", choose(wasReset, "and reset ", choose(s.newBranch() == "", "", "a new ")), name)
	}
	if s.newBranch() != "" && !s.noTrack {
		if err := r.followStart(name, s.word, s.track); err != nil || !wasReset {
			return err
		}
	}
	t, err := r.tracking(s.to)
	r.report("%s", t.advice())
	return err
}

// printLocalChanges lists how the work tree differs from a commit, or from the index if there is none.
func (r *repo) printLocalChanges(since hash, heading string) (err error) {
	before := r.work.staged()
	if !since.IsZero() {
		if before, err = r.objects.snapshot(since); err != nil {
			return err
		}
	}
	changes, err := r.work.changesSince(before, nil)
	if err != nil { // the command has done its work
		r.warn("warning: local changes are not listed: %v", err)
	} else if len(changes) > 0 {
		r.printf("%s", heading)
		(&differ{r: r, nameStatus: true}).printNames(changes)
	}
	return nil
}

// announceLeaving says where a detached HEAD was, and how to keep the commits that only it led to.
func (r *repo) announceLeaving(from, to hash) error {
	kept, err := r.localTips()
	if err != nil || r.quiet {
		return err
	}
	left, errLeft := r.commitsBetween(append(kept, to), []hash{from})
	line, errLine := r.oneLine(from)
	if len(left) == 0 {
		r.remark("Previous HEAD position was %s\n", line)
	} else {
		r.remark("Warning: you are leaving %s behind, not connected to\nany of your branches:\n\n  %s\n\n"+
			"To keep them, make a branch:\n\n git branch <new-branch-name> %s\n\n", plural(len(left), "commit"), line, r.short(from))
	}
	return cmp.Or(errLeft, errLine)
}
