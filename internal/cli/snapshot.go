package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/vfscore"
)

func (a *app) snapshotCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "snapshot WS NAME",
		Short: "Keep a tree as it is now, as a snapshot",
		Long: `Make a snapshot, which keeps a tree as it is now and never changes. It includes
every write that has finished. Making one copies no data, and works while the
tree is mounted. Other commands then take the snapshot as WS@NAME. If another
branch has used that name already, this one's is WS:BRANCH@NAME.`,
		Example: `  durafs snapshot demo before
  durafs fs cat demo@before notes.txt`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.printMade(admin.In(ws).Make(ctx, "snapshot", args[0]))
		}),
	})
}

func (a *app) forkCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "fork WS BRANCH",
		Short: "Start a branch from a tree as it is now",
		Long: `Make a new branch, which starts with the files of another branch or of a
snapshot. Changes to one branch do not affect any other. Forking copies no data,
and works while the tree is mounted. Other commands then take the new branch as
WS:BRANCH.`,
		Example: `  durafs fork demo try
  durafs mount demo:try ./try
  durafs fork demo@before again`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			return a.printMade(admin.In(ws).Make(ctx, "fork", args[0]))
		}),
	})
}

func (a *app) printMade(made api.Made, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(made)
	}
	a.printf("made %s\n", a.name(made.Workspace))
	return nil
}

func (a *app) logCommand() *cobra.Command {
	var deleted bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "log WS",
		Short: "List a workspace's branches and snapshots",
		Long: `List a workspace's branches and snapshots, oldest first. SIZE is the size of all
the files in a tree, and FROM is the tree that it was made from.

ALONE is the size of the content that no other tree has. For a snapshot, it
leaves out content that is kept anyway for future merges. Checkpoints are not
counted as trees here: 'durafs checkpoints' lists those.`,
		Example:           `  durafs log demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
			if deleted {
				return a.printDeleted(ctx, ws)
			}
			log, err := ws.Log(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(log)
			}
			rows := [][]string{{"KIND", "NAME", "CREATED", "SIZE", "ALONE", "FROM"}}
			for _, e := range log {
				if e.Branch != "" {
					e.Name = e.Branch + "@" + e.Name
				}
				rows = append(rows, []string{
					e.Kind, cell(rawtext.String(e.Name)), localTime(e.Created),
					size(e.LogicalBytes), size(e.UniqueBytes), cell(rawtext.String(e.From)),
				})
			}
			a.printTable(rows)
			return nil
		}),
	})
	cmd.Flags().BoolVar(&deleted, "deleted", false, "list the deleted branches that can be brought back instead")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "restore WS SNAPSHOT [PATH...]",
		Short: "Put a branch, or some of its files, back to a snapshot",
		Long: `Replace all the files of a branch with those of a snapshot, in one step. The
branch's former state is first kept as a new snapshot, whose name is printed. To
undo the restore, restore that snapshot, or use 'durafs undo'.

With paths, restore only those, with all that lies under them. SNAPSHOT may be
one of the branch's checkpoints. If several branches have a snapshot of that
name, the branch's own comes first.`,
		Example: `  durafs restore demo before
  durafs restore demo:try before notes.txt`,
		Args:              arguments,
		ValidArgsFunction: a.completeRepeating(a.workspaceNames, a.snapshotNames, a.workspacePaths),
		RunE:              a.action(a.restore),
	})
}

func (a *app) restore(ctx context.Context, args []string) error {
	ws, err := a.workspace(ctx, args[0])
	if err != nil {
		return err
	}
	// The snapshot may be given as other commands take it.
	name := args[1]
	own, _ := api.SplitRef(args[0])
	if of, tree := api.SplitRef(name); tree.Snapshot != "" && (of == "" || of == own) {
		name = strings.TrimPrefix(api.Selector(tree), "@")
	}
	if len(args) > 2 {
		return a.restorePaths(ctx, ws, args[0], name, args[2:])
	}
	restored, err := ws.Restore(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(restored)
	}
	if restored.Of != "" {
		a.warn("this branch has no snapshot of that name, so it got that of the branch " + restored.Of)
	}
	a.printf("restored %s; to undo that, restore %s\n", a.name(rawtext.String(name)), restored.Undo)
	return nil
}

func (a *app) restorePaths(ctx context.Context, ws client.Workspace, branch, snapshot string, paths []string) error {
	restored, err := ws.RestorePaths(ctx, snapshot, paths)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(restored)
	case restored.Paths == 0:
		a.printf("nothing differs from %s there\n", rawtext.Name(snapshot))
	default:
		a.printWayBack(restored, "undo", rawtext.Name(branch))
	}
	return nil
}

// treesOf returns the selectors of a workspace, or none if it cannot be asked.
func (a *app) treesOf(ctx context.Context, arg string) (trees []string) {
	if ws, err := a.workspace(ctx, arg); err == nil {
		trees, _ = ws.Trees(ctx)
	}
	return trees
}

func (a *app) snapshotNames(ctx context.Context, before []string, _ string) (names []string, directive cobra.ShellCompDirective) {
	for _, tree := range a.treesOf(ctx, before[0]) {
		if name, isSnapshot := strings.CutPrefix(tree, "@"); isSnapshot {
			names = append(names, name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// whatDeleteTakes names what a WS argument selects, for a question.
func whatDeleteTakes(arg string) string {
	if ws, tree := api.SplitRef(arg); tree != (api.Tree{}) {
		return rawtext.Line(vfscore.Ref(tree).String()) + " of " + rawtext.Name(ws)
	}
	return "workspace " + rawtext.Name(arg) + ", with every file, branch and snapshot in it"
}
