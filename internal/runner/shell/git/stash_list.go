package git

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A stash is one of the list, in which the newest has the number 0.
type stash struct {
	*object.Commit
	name   string
	number int
}

var stashName = regexp.MustCompile(`^(?:(?:refs/)?stash@\{(\d{1,9})\}|(\d{1,9}))$`)

// chosenStash reads a command line that may name one.
func (r *repo) chosenStash(flags *pflag.FlagSet, args []string) (s stash, err error) {
	if err := r.parse(flags, args); err != nil {
		return s, err
	}
	m := stashName.FindStringSubmatch(cmp.Or(flags.Arg(0), "0"))
	if m == nil || flags.NArg() > 1 {
		return s, program.Unsupported("naming a stash as %q, and not as stash@{N}", strings.Join(flags.Args(), " "))
	}
	s.name = choose(m[2] == "", m[0], stashRef+"@{"+m[2]+"}")
	s.number, _ = strconv.Atoi(m[1] + m[2]) // they are digits
	all, err := r.moves(stashRef)
	if err != nil || s.number >= len(all) {
		return s, cmp.Or(err, fail(1, "%s", choose(len(all) == 0, "No stash entries found.", "error: "+s.name+" is not a valid reference")))
	}
	if s.Commit, err = r.objects.commit(all[s.number].to); err == nil && len(s.ParentHashes) < 2 {
		err = fatal("'%s' is not a stash-like commit", s.name)
	}
	return s, err
}

func (r *repo) listStashes(args []string) error {
	flags := r.p.Flags()
	if err := r.parse(flags, args); err != nil || flags.NArg() > 0 {
		return cmp.Or(err, usage("stash list"))
	}
	all, err := r.moves(stashRef)
	for i, m := range all {
		r.printf("stash@{%d}: %s\n", i, m.why)
	}
	return err
}

func (r *repo) showStash(args []string) error {
	d, flags := r.newDiffer(), r.p.Flags()
	d.addFlags(flags)
	s, err := r.chosenStash(flags, args)
	if err := cmp.Or(err, r.refuseDiffSettings(), r.refuseSettings(`stash\.show(patch|includeuntracked)`)); err != nil {
		return err
	}
	d.stat = d.stat || !d.printsAnything()
	changes, err := r.compareTrees(s.ParentHashes[0], s.Hash, nil)
	if err == nil {
		changes, err = d.refine(changes)
	}
	if err != nil {
		return err
	}
	return d.print(changes)
}

// dropStash takes a line out of the log. The index's lock keeps other calls of git stash away.
func (r *repo) dropStash(s stash) error {
	top, errTop := r.ref(stashRef)
	data, errLog := r.read(r.own("logs/" + stashRef))
	if err := cmp.Or(errTop, errLog); err != nil {
		return err
	}
	lines, width := splitLines(data), len(s.Hash.String())
	at := len(lines) - 1 - s.number
	if at < 0 || !strings.HasPrefix(lines[at][min(width, len(lines[at])):], " "+s.Hash.String()) {
		return fatal("the list of stashes has changed, so %s is kept", s.name)
	}
	var err error
	if lines = slices.Delete(lines, at, at+1); len(lines) == 0 {
		err = r.deleteRef(top)
	} else {
		err = r.rewriteStashes(top, lines)
	}
	if err == nil {
		r.report("Dropped %s (%s)\n", s.name, s.Hash)
	}
	return err
}

// rewriteStashes makes each line of the log start where the one before ends, and points the ref at the last.
func (r *repo) rewriteStashes(top ref, lines []string) error {
	lock, err := r.lockRef(top)
	if err != nil {
		return err
	}
	defer lock.release()
	last := plumbing.ZeroHash.String()
	for i, line := range lines {
		_, rest, _ := strings.Cut(line, " ")
		lines[i] = last + " " + rest
		last, _, _ = strings.Cut(rest, " ")
	}
	if err := lock.fill(content([]byte(last + "\n"))); err != nil {
		return err
	}
	if err := r.replace(r.own("logs/"+stashRef), strings.Join(lines, "")); err != nil {
		return err
	}
	return lock.publish(r.own(stashRef))
}
