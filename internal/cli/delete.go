package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) deleteCommand() *cobra.Command {
	var yes, purge bool
	cmd := &cobra.Command{
		Use:   "delete WS",
		Short: "Delete a workspace, a branch or a snapshot",
		Long: `Delete a workspace, with all its files, branches and snapshots. It goes to the
trash, from which 'durafs undelete' can bring it back for seven days, or for the
time that keep_deleted gives in the config file. Its space is not free until
then. With --purge it is deleted for good, which works on a full disk too. A
workspace file outside the home is always deleted for good.

Given WS:BRANCH or WS@SNAPSHOT, delete only that tree. The other trees do not
change. 'durafs undelete' can bring a branch back for a while, but no snapshot.

The command refuses to delete anything that is mounted or in use, and any file
that is not a workspace. On a terminal, it asks first.`,
		Example: `  durafs delete demo@before
  durafs delete demo
  durafs delete demo --purge`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			ws, err := a.workspace(ctx, args[0])
			if err != nil {
				return err
			}
			if purge {
				if !agreed(yes, "Delete "+whatDeleteTakes(args[0])+", for good?") {
					return errNothingDeleted
				}
				return purgeWorkspace(ctx, ws)
			}
			if !agreed(yes, "Delete "+whatDeleteTakes(args[0])+"?") {
				return errNothingDeleted
			}
			began := time.Now()
			if err := ws.Delete(ctx); err != nil {
				return err
			}
			a.tellOfTrash(ctx, args[0], began)
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "delete without asking first")
	cmd.Flags().BoolVar(&purge, "purge", false, "delete the workspace for good, and free its space at once")
	return cmd
}

var errNothingDeleted = errors.New("nothing was deleted")

// purgeWorkspace takes the one in the trash if the workspace has been deleted already, since its space is what is wanted.
func purgeWorkspace(ctx context.Context, ws client.Workspace) error {
	err := ws.Purge(ctx)
	if api.CodeOf(err) != api.CodeNoWorkspace {
		return err
	}
	if inTrash := ws.PurgeDeleted(ctx, ""); api.CodeOf(inTrash) != api.CodeNotFound {
		return inTrash
	}
	return err
}

// tellOfTrash tells a person that a delete has freed no space. For a script, a delete stays silent.
func (a *app) tellOfTrash(ctx context.Context, arg string, since time.Time) {
	ref, err := a.parseRef(arg)
	if err != nil || ref.Tree != (api.Tree{}) || !isTerminal(os.Stderr) {
		return
	}
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return
	}
	newest, _, _ := c.Trash(ctx, client.Page{Limit: 100}) // without it, there is only less to say
	for _, ws := range newest {
		if ws.Name == ref.Name && ws.Deleted.After(since.Add(-time.Minute)) {
			a.say(fmt.Sprintf("%s is in the trash until %s: 'durafs undelete %[1]s' brings it back, and 'durafs purge %[1]s' frees its space now", ws.Name, localTime(ws.KeptUntil)))
			return
		}
	}
}

func (a *app) purgeCommand() *cobra.Command {
	var yes bool
	var id string
	cmd := &cobra.Command{
		Use:   "purge WS",
		Short: "Remove a deleted workspace from the trash",
		Long: `Remove the last deleted workspace of a name for good, and free its space. This
never touches a workspace that is not deleted. 'durafs list --deleted' shows the
trash. On a terminal, the command asks first.`,
		Example:           `  durafs purge demo`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           refuseEmpty("id"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			ws, err := a.workspace(ctx, args[0])
			if err != nil {
				return err
			}
			if !agreed(yes, "Remove the deleted workspace "+rawtext.Name(args[0])+" for good?") {
				return errNothingDeleted
			}
			return ws.PurgeDeleted(ctx, id)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it without asking first")
	cmd.Flags().StringVar(&id, "id", "", "choose among several of that name, by the `ID` in the list")
	return cmd
}

func (a *app) undeleteCommand() *cobra.Command {
	var as, id string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "undelete WS",
		Short: "Bring back a deleted workspace or branch",
		Long: `Bring back the last deleted workspace of a name, with all that it had. 'durafs
list --deleted' shows which there are, and how long each is kept. A time to live
that has ended is cleared.

Given WS:BRANCH, bring back the last deleted branch of that name, with its
checkpoints. That works for seven days, or until 'durafs gc' is run or the quota
or the disk is short. 'durafs log WS --deleted' lists those branches.`,
		Example: `  durafs undelete demo
  durafs undelete demo:fix --as old-fix`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		PreRunE:           refuseEmpty("id"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			made, err := a.undelete(ctx, args[0], id, as)
			if err != nil || a.json {
				return a.printMade(made, err)
			}
			a.printf("brought back %s\n", a.name(made.Workspace))
			return nil
		}),
	})
	cmd.Flags().StringVar(&as, "as", "", "give it another `name`, as when its old one is taken")
	cmd.Flags().StringVar(&id, "id", "", "choose among several workspaces of that name, by the `ID` in the list")
	return cmd
}

func (a *app) undelete(ctx context.Context, arg, id, as string) (api.Made, error) {
	ws, err := a.workspace(ctx, arg)
	if err != nil {
		return api.Made{}, err
	}
	if _, tree := api.SplitRef(arg); tree == (api.Tree{}) {
		back, err := ws.BringBack(ctx, id, as)
		return api.Made{Workspace: back.Name}, err
	}
	if id != "" {
		return api.Made{}, usagef("--id is for a workspace, and not for a branch")
	}
	return ws.Undelete(ctx, as)
}

// agreed asks only on a terminal.
func agreed(yes bool, question string) bool {
	return yes || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) || confirm(question)
}

func confirm(question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
