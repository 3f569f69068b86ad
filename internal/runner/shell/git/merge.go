package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

func runMerge(r *repo, args []string) error {
	flags, setting := r.quietFlags(), r.settings.get("merge.ff")
	var source messageSource
	source.addFlags(flags)
	forward := choose(setting == "only", "ff-only", choose(r.settings.isOn("merge.ff", true), "ff", "no-ff"))
	for name, help := range map[string]string{"ff": "fast-forward if possible", "no-ff": "always make a commit", "ff-only": "never make one"} {
		onFlag(flags, name, "", help, func() { forward = name })
	}
	flags.Bool("no-edit", false, "there is no editor")
	if err := cmp.Or(r.parse(flags, args), r.refuseHooks("post-merge"), r.refuseSettings(`branch\..*\.mergeoptions|merge\.(autostash|log|verifysignatures)`)); err != nil {
		return err
	}
	if flags.NArg() > 1 {
		return program.Unsupported("a merge of several branches at once")
	}
	word, errWord := r.expand(choose(flags.Arg(0) == "-", "@{-1}", cmp.Or(flags.Arg(0), "@{upstream}")))
	head, errHead := r.head()
	theirs, errTheirs := r.resolveCommit(word)
	if err := cmp.Or(errWord, errHead, errTheirs); err != nil {
		return orUnknown(err, fail(1, "merge: %s - not something we can merge", word))
	}
	if head.id.IsZero() {
		return r.fastForward(head, theirs, true, "merge "+word)
	}
	bases, err := r.mergeBases(head.id, theirs)
	switch {
	case err != nil:
		return err
	case len(bases) == 0:
		return fatal("refusing to merge unrelated histories")
	case forward == "ff-only" || bases[0] == theirs || bases[0] == head.id && forward == "ff":
		return r.fastForward(head, theirs, true, "merge "+word)
	case len(bases) > 1:
		return program.Unsupported("a merge with several merge bases")
	}
	message, err := r.mergeMessage(word, head)
	if source.given() {
		message, err = source.read(r)
	}
	if err != nil {
		return err
	}
	return r.commitMerge(head, bases[0], theirs, word, message)
}

func (r *repo) mergeMessage(word string, head ref) (string, error) {
	full, _, err := r.findRef(word)
	var what string
	switch {
	case strings.HasPrefix(full, heads):
		what = "branch"
	case strings.HasPrefix(full, remotes):
		what = "remote-tracking branch"
	default:
		return "", cmp.Or(err, program.Unsupported("git's own message for a merge of %s, which is no branch (give one with -m)", word))
	}
	into := cmp.Or(head.branch(), "HEAD")
	return fmt.Sprintf("Merge %s '%s'%s\n", what, word, choose(into == "master" || into == "main", "", " into "+into)), nil
}

func (r *repo) commitMerge(head ref, base, theirs hash, word, message string) error {
	const made = "Merge made by the 'ort' strategy."
	if err := cmp.Or(r.refuseHooks("pre-merge-commit", "prepare-commit-msg", "commit-msg"), r.refuseSettings(commitSettings)); err != nil {
		return err
	}
	tree, plan, err := r.planCombined(base, head.id, theirs)
	if err != nil {
		return err
	}
	commit, err := r.newCommit(tree, message, head.id, theirs)
	if err != nil {
		return err
	}
	id, err := r.objects.writeCommit(commit)
	if err == nil {
		err = r.moveBranch(head, id, "merge "+word+": "+made, func() error { return r.work.checkOut(plan) })
	}
	if err != nil || r.quiet {
		return err
	}
	r.printf("%s\n", made)
	return r.printOverview(head.id, id, true)
}
