package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
)

func (a *app) exportCommand() *cobra.Command {
	var folder, format string
	var overwrite bool
	cmd := &cobra.Command{
		Use:   "export WS DIR",
		Short: "Copy a workspace's files to a folder or an archive",
		Long: `Copy a workspace's files into the folder DIR, which must be missing or empty.
Modes, times, symlinks, hard links, extended attributes and holes are kept. If
you are root, owners are kept too. Nothing is written outside DIR.

If the workspace is damaged, everything readable is rescued, the rest is named,
and the exit status is 1. The readable part of a damaged file is saved as
NAME.partial.

Each file is copied as it was at one instant, but the files are copied one after
another. To get a whole busy workspace as it was at one instant, make a snapshot
and export that.

With --format, DIR is the name of an archive to write, or - for standard output.
An archive has no holes, and damage makes it fail. A zip file has only files,
folders and symlinks, with their permissions and times.`,
		Example: `  durafs export demo ./out
  durafs export demo ./site --from build/html
  durafs export demo site.zip --from build/html --format zip`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, hostFolders),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, args []string) error {
			if format != "" {
				return a.exportArchive(ctx, ws, folder, format, args[0], overwrite)
			}
			return a.exportTree(ctx, ws, folder, args[0], overwrite)
		}),
	}
	cmd.Flags().StringVar(&folder, "from", "/", "export only this `folder` of the workspace")
	cmd.Flags().StringVar(&format, "format", "", "write an archive of this `kind`: tar, tar.gz or zip")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "accept a DIR that is not empty, and replace files of the same names")
	return a.addJSONFlag(cmd)
}

func (a *app) exportTree(ctx context.Context, ws client.Workspace, folder, dir string, overwrite bool) error {
	bar := newProgress("exporting")
	result, err := a.copier(ws, bar).Export(ctx, folder, dir, overwrite)
	bar.finish()
	if err != nil {
		a.reportProblems(result)
		return err
	}
	return a.reportTransfer("exported", result)
}
