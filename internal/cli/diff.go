package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/vfscore"
)

func (a *app) diffCommand() *cobra.Command {
	var asPatch bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "diff A B",
		Short: "List what differs between two trees of a workspace",
		Long: `List the paths that were added, changed, removed or renamed from tree A to tree
B. Each of the two is a branch or a snapshot of the same workspace. A path
counts as changed if its type, content, mode, owner or extended attributes
differ. Times do not count.

With --patch, print a unified diff for 'git apply'. The patch leaves out what
git does not track: .git itself, empty folders, special files and owners.`,
		Example: `  durafs diff demo@before demo
  durafs diff demo demo:try --patch | git apply --allow-empty`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			to, err := a.workspace(ctx, args[1])
			if err != nil {
				return err
			}
			from, err := a.workspace(ctx, args[0])
			switch {
			case err != nil:
				return err
			case asPatch:
				return from.Patch(ctx, to, a.printPatch)
			case a.json:
				return printJSONArray(a, func(emit func(api.Difference) error) error { return from.Diff(ctx, to, emit) })
			}
			return from.Diff(ctx, to, a.printDifference)
		}),
	})
	cmd.Flags().BoolVarP(&asPatch, "patch", "p", false, "print a unified diff that 'git apply' accepts")
	cmd.MarkFlagsMutuallyExclusive("patch", "json")
	return cmd
}

func (a *app) printDifference(d api.Difference) error {
	path := a.name(d.Path)
	if d.Type == vfscore.KindDir.String() && d.Path != "/" {
		path += "/"
	}
	if d.Status == api.StatusRenamed {
		path = a.name(d.OldPath) + " -> " + path
	}
	if d.Modified {
		path += " (changed)"
	}
	a.printf("%-7s  %s\n", d.Status, path)
	return nil
}
