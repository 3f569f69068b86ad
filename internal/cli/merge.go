package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// errConflicts ends a command, which has said all there is to say, with exitConflicts.
var errConflicts = errors.New("conflicts")

func (a *app) mergeCommand() *cobra.Command {
	var prefer string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "merge FROM INTO",
		Short: "Bring one tree's changes into a branch",
		Long: `Bring the changes of the tree FROM into the branch INTO. These are the changes
made since one was forked from the other, or since the two were last merged. A
merge takes whole files, and does not combine their lines. It makes all of its
changes or none. For everyday work, use 'durafs apply'.

A path that both sides changed in different ways is a conflict. If there are
any, the merge lists them, changes nothing and exits with status 3. With
--prefer, the side that you name wins every conflict instead. If INTO loses one,
its former state is kept as a snapshot.`,
		Example: `  durafs merge demo:try demo
  durafs merge demo:try demo --prefer from`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspaceNames),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.merge(ctx, args[0], args[1], prefer) }),
	})
	cmd.Flags().StringVar(&prefer, "prefer", "", "the `side` that wins conflicts: from or into")
	completeFlag(cmd, "prefer", api.PreferFrom, api.PreferInto)
	return cmd
}

func checkPrefer(prefer string) error {
	if prefer != "" && prefer != api.PreferFrom && prefer != api.PreferInto {
		return usagef("--prefer takes the word %s or %s, not %q", api.PreferFrom, api.PreferInto, prefer)
	}
	return nil
}

func (a *app) merge(ctx context.Context, fromArg, intoArg, prefer string) error {
	if err := checkPrefer(prefer); err != nil {
		return err
	}
	from, err := a.workspace(ctx, fromArg)
	if err != nil {
		return err
	}
	into, err := a.workspace(ctx, intoArg)
	if err != nil {
		return err
	}
	result, err := into.Merge(ctx, from, prefer)
	switch {
	case err != nil:
	case a.json:
		err = a.printJSON(result)
	default:
		a.printMerged(result, a.name(rawtext.String(fromArg)), a.name(rawtext.String(intoArg)), prefer)
	}
	if err != nil || result.Merged {
		return err
	}
	a.say(fmt.Sprintf("%s, so nothing was merged: make both sides agree, or choose one with --prefer from or --prefer into",
		count(int64(len(result.Conflicts)), "conflict")))
	return errConflicts
}

func (a *app) printMerged(result api.Merged, from, into, prefer string) {
	var outcome string
	switch prefer {
	case api.PreferFrom:
		outcome = "; " + from + " wins"
	case api.PreferInto:
		outcome = "; " + into + " wins"
	}
	for _, c := range result.Conflicts {
		a.printf("conflict  %s (%s in %s, %s in %s%s)\n", a.name(c.Path), c.From, from, c.Into, into, outcome)
	}
	if result.Merged {
		a.printf("merged %s into %s: %s changed\n", from, into, count(int64(result.Paths), "path"))
	}
	if result.Undo != "" {
		a.printf("what %s lost is kept in the snapshot %s\n", into, result.Undo)
	}
}
