package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) undoCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "undo WS [PATH...]",
		Short: "Take a branch back one step",
		Long: `Take a branch back to its last checkpoint. durafs takes one before every run,
apply, merge and restore, and before an MCP tool changes files. So this undoes
the last of those that changed anything, and all that was changed after it, as
through a mount. Run it again to go back further. 'durafs redo' goes forward.

With paths, take only those back, to the last checkpoint in which they differ.
If the branch was deleted, bring it back.

'durafs undo .' takes the last apply out of your folder, and keeps what you have
changed since. If you have changed the same lines, it changes nothing and exits
with status 3.`,
		Example: `  durafs undo .
  durafs undo demo
  durafs undo demo:fix src/login.go`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames, a.workspacePaths),
		RunE: a.onReverting(func(ctx context.Context, ws client.Workspace, paths []string) (api.Reverted, error) {
			return ws.Undo(ctx, paths)
		}, func(r api.Reverted, name string, paths []string) {
			if r.Undeleted {
				a.printf("brought back %s\n", name)
				return
			}
			a.printf("went back to %s, before: %s\n", localTime(r.To.Created), rawtext.Line(string(r.To.Cause)))
			a.printWayBack(r, map[bool]string{true: "undo", false: "redo"}[len(paths) > 0], name)
		}),
	})
}

func (a *app) redoCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "redo WS",
		Short: "Undo a branch's last undo",
		Long: `Give a branch back what its last undo took from it. After several undos, run it
as often. It refuses if the branch has changed since, and names the checkpoint
that 'durafs restore' can still bring back.`,
		Example:           `  durafs redo demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onReverting(func(ctx context.Context, ws client.Workspace, _ []string) (api.Reverted, error) {
			return ws.Redo(ctx)
		}, func(r api.Reverted, name string, _ []string) { a.printWayBack(r, "undo", name) }),
	})
}

// onReverting is the action of a command whose arguments are WS and paths. Unless it is to print JSON, it has report print the outcome.
func (a *app) onReverting(
	do func(context.Context, client.Workspace, []string) (api.Reverted, error), report func(r api.Reverted, name string, paths []string),
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		args[0] = a.orRun(args[0])
		return a.onWorkspace(func(ctx context.Context, ws client.Workspace, paths []string) error {
			result, err := do(ctx, ws, a.fromRoot(args[0], paths))
			switch {
			case err != nil:
				return err
			case a.json:
				err = a.printJSON(result)
			case result.InFolder != nil:
				a.printTakenBack(result, cmd.Name(), rawtext.Name(args[0]))
			default:
				report(result, rawtext.Name(args[0]), paths)
			}
			if err == nil && result.InFolder != nil && result.InFolder.Stopped() {
				a.say("you have changed these lines since, so nothing was taken back: put them as they were, or edit them by hand")
				return errConflicts
			}
			return err
		})(cmd, args)
	}
}

// printTakenBack reports an undo or a redo in a project's folder.
func (a *app) printTakenBack(r api.Reverted, command, name string) {
	for _, c := range r.InFolder.Conflicts {
		a.printf("%s\n", strings.Join(c.Lines("the "+command, "your folder"), "\n"))
	}
	if r.InFolder.Stopped() {
		return
	}
	for _, repository := range r.InFolder.LeftOut.Repositories {
		a.printf("git has been used since, so the commits and the index in %s stay; the files' changes show as uncommitted\n", cell(repository[1:]))
	}
	for _, line := range r.InFolder.BesideNote() {
		a.printf("%s\n", line)
	}
	if command == "undo" {
		a.printf("took back: %s\n", rawtext.Line(string(r.To.Cause)))
	}
	a.printWayBack(r, map[string]string{"undo": "redo", "redo": "undo"}[command], name)
}

func (a *app) printWayBack(r api.Reverted, command, name string) {
	a.printf("%s changed; 'durafs %s %s' takes that back\n", count(int64(r.Paths), "path"), command, name)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func (a *app) checkpointsCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "checkpoints WS",
		Short: "List the states that a branch can go back to",
		Long: `List a branch's checkpoints, newest first, each with the step that came after
it. A checkpoint's name works wherever a snapshot's does.

A branch keeps its newest 100 checkpoints, and of the older ones the first of
each hour. None is kept for more than seven days. The oldest go sooner if the
quota or the disk is short.`,
		Example: `  durafs checkpoints demo
  durafs diff demo@_12 demo
  durafs restore demo _12 notes.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
			points, err := ws.Checkpoints(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(points)
			}
			rows := [][]string{{"NAME", "TAKEN", "BEFORE"}}
			for _, p := range points {
				rows = append(rows, []string{p.Name, localTime(p.Created), cell(p.Cause)})
			}
			a.printTable(rows)
			return nil
		}),
	})
}

func (a *app) printDeleted(ctx context.Context, ws client.Workspace) error {
	deleted, err := ws.Deleted(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(deleted)
	}
	rows := [][]string{{"BRANCH", "DELETED"}}
	for _, b := range deleted {
		rows = append(rows, []string{cell(rawtext.String(b.Name)), localTime(b.Deleted)})
	}
	a.printTable(rows)
	return nil
}
