package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api/admin"
)

func (a *app) gcCommand() *cobra.Command {
	var checkpoints bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "gc WS",
		Short: "Free unused content and shrink a workspace's file",
		Long: `Free the content that no branch or snapshot uses, and shrink the workspace's
file to give that space back to the disk. This works while the workspace is
mounted. Deleted branches can no longer be brought back afterwards.

Checkpoints keep their content until they expire. With --checkpoints they are
all deleted first, so that nothing that came before can be undone.`,
		Example:           `  durafs gc demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
			got, err := admin.In(ws).GC(ctx, checkpoints)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(got)
			}
			a.printf("freed %s; the file went from %s to %s\n", count(got.Blobs, "blob"), size(got.FileBytesBefore), size(got.FileBytesAfter))
			if got.Checkpoints > 0 {
				a.say(fmt.Sprintf("kept %s for undo: --checkpoints frees their content too", count(int64(got.Checkpoints), "checkpoint")))
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&checkpoints, "checkpoints", false, "delete all checkpoints first")
	return cmd
}
