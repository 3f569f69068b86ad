package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runCherryPick(r *repo, args []string) error {
	flags := r.p.Flags()
	credit := flags.BoolP("x", "x", false, "name the commit in the message")
	picked, err := r.commitToPick(flags, args)
	if err != nil {
		return err
	}
	message := picked.Message
	if *credit {
		message += fmt.Sprintf("%s(cherry picked from commit %s)\n", choose(endsInTrailers.MatchString(message), "", "\n"), picked.Hash)
	}
	return r.replay("cherry-pick", firstParent(picked), picked.Hash, message, &picked.Author)
}

func runRevert(r *repo, args []string) error {
	picked, err := r.commitToPick(r.p.Flags(), args)
	if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(picked.Message, "\n")
	message := fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.\n", firstLine, picked.Hash)
	return r.replay("revert", picked.Hash, firstParent(picked), message, nil)
}

func (r *repo) commitToPick(flags *pflag.FlagSet, args []string) (*object.Commit, error) {
	flags.Bool("no-edit", false, "there is no editor")
	if err := cmp.Or(r.parse(flags, args), r.refuseHooks("prepare-commit-msg", "post-commit"), r.refuseSettings(commitSettings)); err != nil {
		return nil, err
	}
	if flags.NArg() != 1 || strings.Contains(flags.Arg(0), "..") {
		return nil, program.Unsupported("a cherry-pick or revert of other than one commit")
	}
	id, err := r.resolveCommit(flags.Arg(0))
	if err != nil {
		return nil, orUnknown(err, fatal("bad revision '%s'", flags.Arg(0)))
	}
	picked, err := r.objects.commit(id)
	switch {
	case err == nil && r.objects.shallow[id]:
		err = fatal("the parent of %s has not been fetched", r.short(id))
	case err == nil && len(picked.ParentHashes) > 1:
		err = program.Unsupported("a cherry-pick or revert of a merge")
	}
	return picked, err
}

// replay commits the changes between two commits on top of HEAD. Without an author, that is the user.
func (r *repo) replay(command string, from, to hash, message string, author *object.Signature) error {
	head, err := r.head()
	if err != nil || head.id.IsZero() {
		return cmp.Or(err, program.Unsupported("git %s before the first commit", command))
	}
	tree, plan, err := r.planCombined(from, head.id, to)
	if err != nil {
		return fail(128, "%v\nfatal: %s failed", err, command)
	}
	if len(plan) == 0 {
		return fail(1, "The %s would change nothing, so no commit has been made.", command)
	}
	made, err := r.newCommit(tree, message, head.id)
	if err != nil {
		return err
	}
	made.Author = *cmp.Or(author, &made.Author)
	id, err := r.objects.writeCommit(made)
	if err == nil {
		err = r.moveRefAfter(head, id, command+": "+subjectOf(made), func() error { return r.work.checkOut(plan) })
	}
	if err == nil {
		r.announceCommit(head, id, made, true)
	}
	return err
}
